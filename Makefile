VERSION := $(shell cat VERSION)
PREFIX ?= $(HOME)/.local

# nomsgpack leaves out an encoder of gin's that Plexus never uses.
TAGS := nomsgpack
BUILD := CGO_ENABLED=0 go build -tags $(TAGS) -trimpath -ldflags '-s -w -X plexus/gateway/wire.Version=$(VERSION)'

LINTER_VERSION := v2.15.0
LINTER := bin/tools/$(LINTER_VERSION)/golangci-lint

.PHONY: run test test-docs build lint bench install clean

run: build ## Serve on 127.0.0.1:7077
	bin/plexus serve

test: ## Run every test that needs only Go, under the race detector where there is a C compiler
	go test -count=1 $(if $(filter 1,$(shell go env CGO_ENABLED)),-race) ./...

test-docs: ## Run the protocol's walk-through; needs curl and jq
	go test -count=1 -tags docs -run WalkThrough ./cmd/plexus

build: ## Write bin/plexus and bin/plexus-agent
	$(BUILD) -o bin/ ./cmd/plexus ./cmd/plexus-agent

lint: $(LINTER) ## Lint and type-check all code for Linux and macOS; needs shellcheck
	GOOS=linux $(LINTER) run
	GOOS=darwin GOARCH=arm64 $(LINTER) run
	shellcheck .ci/run
	go mod tidy -diff

$(LINTER):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

bench: build ## Needs wrk, curl and ripgrep; BENCH=NAME runs one part
	go run ./cmd/plexus-bench $(BENCH)

install: build ## Copy both programs to PREFIX/bin
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/plexus bin/plexus-agent '$(DESTDIR)$(PREFIX)/bin'

clean:
	rm -rf bin
