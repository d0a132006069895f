# make install, make uninstall and make deb.
#
# The files in packaging/ are written for the prefix /usr. Under /usr and /usr/local, where
# systemd looks, installing starts the service. Any other prefix gets programs that run standalone.

DIST ?= dist
DEB_ARCH ?= $(shell dpkg --print-architecture)
DEB_VERSION ?= $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/base/layout/layout.go)
DEB_COMPRESSION ?= xz

# sudo leaves Go's usual folder out.
export PATH := $(PATH):/usr/local/go/bin

SYSTEM = $(filter /usr /usr/local,$(PREFIX))
LIVE = $(and $(SYSTEM),$(if $(DESTDIR),,yes),$(wildcard /run/systemd/system))
# polkit before version 126 reads actions from one folder only.
POLKIT_DIR ?= $(if $(SYSTEM),/usr,$(PREFIX))/share/polkit-1/actions
SYSCONF_DIR ?= $(if $(SYSTEM),,$(PREFIX))/etc
ENABLED := reeve-keeper.socket reeve-egress.socket reeve-keeper.service

.PHONY: install uninstall deb

install: all
	GOOS= GOARCH= GO='$(GO)' packaging/install '$(BIN)' '$(DESTDIR)' '$(PREFIX)' '$(POLKIT_DIR)' '$(SYSCONF_DIR)'
ifneq ($(LIVE),)
	'$(PREFIX)/libexec/reeve/prepare' add
	systemctl daemon-reload
	systemctl try-restart reeve-keeper.service reeve-egress.service
	systemctl enable --now $(ENABLED)
endif

uninstall:
ifneq ($(LIVE),)
	systemctl disable --now $(ENABLED) reeve-egress.service
	'$(PREFIX)/libexec/reeve/prepare' remove
endif
	sed 's|^|$(DESTDIR)|' '$(DESTDIR)$(PREFIX)/share/reeve/installed' | xargs -d '\n' rm -f
	rm -rf '$(DESTDIR)$(PREFIX)/libexec/reeve' '$(DESTDIR)$(PREFIX)/share/reeve'
	$(if $(LIVE),systemctl daemon-reload)

deb: all
	GOOS= GOARCH= GO='$(GO)' packaging/deb/build '$(BIN)' '$(DIST)' '$(DEB_VERSION)' '$(DEB_ARCH)' '$(DEB_COMPRESSION)'
