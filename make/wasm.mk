# reeve-policy.wasm: Go's WASI build of the action decoder, with every import taken out.

.PHONY: wasm

all: wasm

wasm:
	@mkdir -p '$(BIN)'
	GOOS=wasip1 GOARCH=wasm $(GO) build -buildmode=c-shared -ldflags='-s -w' -o '$(BIN)/.unsealed.wasm' ./internal/agent/wasm/guest
	GOOS= GOARCH= $(GO) run ./internal/agent/wasm/seal '$(BIN)/.unsealed.wasm' '$(BIN)/reeve-policy.wasm'
