# The Nix package pins its Go modules by one hash, which changes with go.mod and with what is imported from them.

.PHONY: vendor-hash check-vendor-hash

VENDOR_HASH = work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	$(GO) mod vendor -o "$$work/vendor" && hash=$$($(GO) run ./packaging/nix/narhash "$$work/vendor")

vendor-hash:
	$(VENDOR_HASH) && echo "$$hash" >packaging/nix/vendor-hash

check-vendor-hash:
	@$(VENDOR_HASH) && { grep -qxF "$$hash" packaging/nix/vendor-hash || { echo 'packaging/nix/vendor-hash is stale: run `make vendor-hash`'; exit 1; }; }
