# Installs and takes back every package of test/soak/table.go. ONLY=nginx picks some.

.PHONY: soak

soak: needs
	$(GO) run ./test/bed/prepare -soak
	$(GO) test ./test/soak -count=1 -timeout 3h -v -run 'Soak/$(ONLY)' -all
