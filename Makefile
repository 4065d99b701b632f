VERSION := $(shell cat VERSION)
PREFIX ?= $(HOME)/.local

# nomsgpack leaves out an encoder of gin's that Plexus never uses.
TAGS := nomsgpack
BUILD := CGO_ENABLED=0 go build -tags $(TAGS) -trimpath -ldflags '-s -w -X plexus/gateway/wire.Version=$(VERSION)'

.PHONY: run test build lint bench install clean

run: build ## Serve on 127.0.0.1:7077
	bin/plexus serve

test: ## Run every test that needs only Go; with a C compiler, under the race detector
	go test -count=1 $(if $(filter 1,$(shell go env CGO_ENABLED)),-race) ./...

build: ## Write bin/plexus and bin/plexus-agent
	$(BUILD) -o bin/ ./cmd/plexus ./cmd/plexus-agent

lint: ## Needs golangci-lint and shellcheck
	GOOS=linux golangci-lint run
	GOOS=darwin GOARCH=arm64 golangci-lint run
	shellcheck .ci/run
	go mod tidy -diff

bench: build ## Needs wrk, curl and ripgrep; BENCH=NAME runs one part
	go run ./cmd/plexus-bench $(BENCH)

install: build ## Copy both programs to PREFIX/bin
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/plexus bin/plexus-agent '$(DESTDIR)$(PREFIX)/bin'

clean:
	rm -rf bin
