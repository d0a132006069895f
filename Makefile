PREFIX ?= /usr/local
BIN ?= bin
GO ?= go
STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2

# The packages whose goroutines share state.
CONCURRENT := $(addprefix ./internal/,base/ipc core/keeper/... core/journal/... base/process core/stem core/stem/launch core/egress/... front/window/flow)

export CGO_ENABLED := 0
export GOFLAGS := $(sort $(GOFLAGS) -trimpath -buildvcs=false)

.PHONY: all programs needs beds test test-long race lint guards fuzz core-size accuracy bench clean

all: programs

programs:
	$(GO) build -ldflags='-s -w $(GO_LDFLAGS)' -o '$(BIN)/' ./cmd/...

needs:
	test/needs/install

beds: needs
	$(GO) run ./test/bed/prepare
	$(GO) run ./test/requests/prepare

# The whole-product tests build the programs themselves, so go's result cache cannot see their inputs.
test: beds
	$(GO) test -count=1 -vet=off -p 3 -timeout 30m ./...

# The same, with the tests that CI has no time for.
test-long:
	REEVE_LONG=1 $(MAKE) test

race:
	CGO_ENABLED=1 $(GO) test -race -vet=off $(CONCURRENT)

lint: needs
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(GO) vet ./...
	$(GO) run $(STATICCHECK) ./...
	git grep -lzIE '^#!.*(/| )(ba)?sh$$' -- ':!*.go' ':!*.md' ':!*.txt*' ':!*.nix' | xargs -0 shellcheck

guards: beds
	REEVE_LONG=1 $(GO) test ./test/guards -count=1 -timeout 180m -v -remove

# Each fuzz target in turn, for FUZZTIME.
FUZZTIME ?= 3m
fuzz:
	@set -e; git grep -oE '^func Fuzz\w+' -- '*_test.go' | sed 's|/[^/]*:func||' | while read -r package target; do \
		$(GO) test "./$$package" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); done

# The lines of our own Go, and the other modules, that each trusted program links.
core-size:
	@for program in reeve-keeper reeve-stem reeve-egress; do \
		lines=$$($(GO) list -deps -f '{{if and .Module .Module.Main}}{{range .GoFiles}}{{$$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}' ./cmd/$$program | xargs -rd '\n' cat | wc -l); \
		modules=$$($(GO) list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}' ./cmd/$$program | sort -u | wc -l); \
		echo "$$program: $$lines lines, $$modules modules"; done

accuracy:
	$(GO) run ./test/requests/prepare
	$(GO) test ./test/requests -count=1 -v

bench: beds
	$(GO) test ./test/bench -run '^$$' -bench '$(or $(ONLY),.)' -benchtime 1x -timeout 60m

clean:
	rm -rf bin dist

include $(wildcard make/*.mk)
