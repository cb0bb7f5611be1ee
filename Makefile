# Everything here sets up what it needs, under .tools. It takes only Go and Python 3.10+,
# except that lint and test-e2e also take Node 20+, and test-e2e takes Chromium and curl.
# test-kernels, test-llama, test-offline, check-compat, check-release and bench say what more they take.

# The last release, as a tag or a commit. After a release, change it and run "make compat-baseline".
RELEASE := c81d87d

PYTHON ?= python3
PYTHON310 ?= $(CURDIR)/.tools/python3.10/bin/python
BIN := $(CURDIR)/.tools/bin
VENV := $(CURDIR)/.tools/venv
BENCH_VENV := $(CURDIR)/.tools/bench-venv
E2E_VENV := $(CURDIR)/.tools/e2e-venv
CONVERT_VENV := $(CURDIR)/.tools/convert-venv
GGUF_VENV := $(CURDIR)/.tools/gguf-venv
GGUF_SCRIPTS := cmd/tarry/internal/openai/testdata
LLAMA_VERSION := 9222
LLAMA := $(CURDIR)/.tools/llama.cpp-$(LLAMA_VERSION)
LLAMA_SERVER ?= $(LLAMA)/bin/llama-server
LLAMA_MODEL ?= $(CURDIR)/.tools/SmolLM2-135M-Instruct.gguf
ENGINE := worker/builtin/python
KERNEL := internal/native/kernel
KERNEL_ARCHES := amd64 arm64
NODE_MODULES := e2e/node_modules/.done examples/node/node_modules/.done

# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# These packages start no goroutine, and the race detector would make their tests several times as slow.
SEQUENTIAL := ./internal/document/... ./internal/sentencepiece ./internal/text ./internal/native/checkpoint
# A count, because Go's fuzzer can report the end of a duration as a failure.
FUZZTIME ?= 50000x
ROUNDS ?= 3
CORPUS ?= $(if $(NTREX),$(NTREX)/en.txt)
CHART ?= docs/latency.svg
BENCH_FLAGS ?=
# The platforms of a release, except this machine's, which the tests build.
PLATFORMS ?= $(filter-out $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH),$(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64))

.PHONY: build cross-build test test-go test-python test-e2e test-install test-offline test-convert test-kernels test-llama chaos
.PHONY: example-stubs lint generate check-generated kernel-generators check-compat compat-baseline check-release
.PHONY: fuzz bench bench-overhead bench-fleet bench-llama

build:
	CGO_ENABLED=0 go build ./cmd/tarry

# The binaries are thrown away, so they are not optimized, which saves time.
cross-build:
	for p in $(PLATFORMS); do echo $$p; CGO_ENABLED=0 GOOS=$${p%/*} GOARCH=$${p#*/} \
		go build -gcflags='all=-N -l -dwarf=false' -ldflags=-w -o /dev/null ./cmd/tarry || exit; done

test: test-go test-python

test-go: $(VENV)/.done
	go test -count=1 -timeout=30m $(SEQUENTIAL)
	go test $(RACE) -count=1 -timeout=30m $(filter-out $(shell go list $(SEQUENTIAL)),$(shell go list ./...))

test-python: $(VENV)/.done
	cd $(ENGINE) && $(VENV)/bin/pytest -q

# Runs the kernels of other CPUs. This takes qemu-user. Each run names the kernel that it must get.
test-kernels:
	GOARCH=arm64 TARRY_KERNEL=neon go test -count=1 -exec 'qemu-aarch64 -cpu max' ./$(KERNEL)
	GOARCH=arm64 TARRY_KERNEL=neon go test -count=1 -exec 'qemu-aarch64 -cpu max' -run PublishedModels ./internal/native
	GOARCH=amd64 TARRY_KERNEL=avx2 go test -count=1 -exec 'qemu-x86_64 -cpu max' ./$(KERNEL)

# The engine for language models, against llama.cpp. This takes micromamba, or LLAMA_SERVER, the path of a llama-server.
test-llama: $(LLAMA_SERVER) $(LLAMA_MODEL)
	go test -count=1 -timeout=30m -tags llama -run Llama ./cmd/tarry -llama-server '$(abspath $(LLAMA_SERVER))' -llama-model '$(abspath $(LLAMA_MODEL))'

# The web page, other projects' clients and the examples. CHROMIUM may name the browser.
test-e2e: example-stubs
	go build -o $(BIN)/ ./cmd/tarry
	go -C examples/embed build -o $(BIN)/
	cd e2e && node --test --test-concurrency=1 --test-reporter=spec *.test.js

example-stubs: $(E2E_VENV)/.done $(NODE_MODULES)
	cd examples/python && $(E2E_VENV)/bin/python -m grpc_tools.protoc -I ../../proto \
		--python_out=. --pyi_out=. --grpc_python_out=. tarry/v1/translation.proto
	cd examples/node && npm run --silent generate

# This installs PyTorch twice, for the tests and by Tarry itself, and needs 16 GB.
test-convert: $(CONVERT_VENV)/.done
	cd $(ENGINE) && $(CONVERT_VENV)/bin/pytest -q tests/convert

test-install:
	bash .ci/test-install

# This takes Linux, bubblewrap, curl, a /usr/bin/python3 with venv, and root or sudo.
test-offline:
	bash .ci/test-offline

chaos:
	go test -count=1 -timeout=60m -v -run TestChaos ./trials -requests=1000000
	go test -count=1 -timeout=60m -v -run TestChaos ./trials -native -requests=500000
	go test -count=1 -timeout=60m -v -run TestFlood ./trials -streams=1000 -flood=10s

lint: $(BIN)/.lint $(BIN)/.buf $(VENV)/.done example-stubs
	for dir in . examples/embed $(KERNEL)/_asm; do (cd $$dir && $(BIN)/golangci-lint run && go mod tidy -diff) || exit; done
	GOARCH=arm64 $(BIN)/golangci-lint run ./$(KERNEL)
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	for dir in $(ENGINE) bench e2e examples/python internal/sentencepiece/testdata internal/lang/langid $(GGUF_SCRIPTS); do (cd $$dir && $(VENV)/bin/ruff check && $(VENV)/bin/ruff format --check) || exit; done
	for dir in $(ENGINE) bench; do (cd $$dir && $(VENV)/bin/mypy) || exit; done
	$(VENV)/bin/mypy --strict --cache-dir .tools/mypy internal/sentencepiece/testdata/reference.py internal/lang/langid/convert.py
	$(VENV)/bin/mypy --strict --cache-dir .tools/mypy --ignore-missing-imports $(GGUF_SCRIPTS)/make_gguf.py
	for dir in e2e examples/python; do (cd $$dir && $(VENV)/bin/mypy --python-executable $(E2E_VENV)/bin/python) || exit; done
	cd e2e && npx tsc -p tsconfig.page.json && npx tsc -p tsconfig.example.json
	e2e/node_modules/.bin/biome ci --colors=off

generate: $(BIN)/.buf $(BIN)/.protoc kernel-generators
	$(BIN)/buf generate
	cd $(KERNEL) && for arch in $(KERNEL_ARCHES); do GOARCH=$$arch $(BIN)/asm/$$arch -out kernels_$$arch.s || exit; done

check-generated: $(BIN)/.buf $(BIN)/.protoc kernel-generators
	$(BIN)/buf generate --output .tools/fresh
	diff -r gen .tools/fresh/gen
	cd $(KERNEL) && for arch in $(KERNEL_ARCHES); do GOARCH=$$arch $(BIN)/asm/$$arch -out $(BIN)/asm/fresh.s && \
		diff -I '^// Code generated' kernels_$$arch.s $(BIN)/asm/fresh.s || exit; done

kernel-generators:
	go -C $(KERNEL)/_asm build -o $(BIN)/asm/ ./...

# Fails if the exported Go API or the protos break a program written for the last release. This takes xz.
check-compat: $(BIN)/.apidiff $(BIN)/.buf
	PATH="$(BIN):$$PATH" bash .ci/compat check $(RELEASE)

# Records the last release's Go API, protos and flags. This takes its commit, GNU tar and xz.
compat-baseline: $(BIN)/.apidiff $(BIN)/.buf
	PATH="$(BIN):$$PATH" bash .ci/compat record $(RELEASE)

# This takes GoReleaser, hadolint and systemd, so CI leaves it out. It leaves archives in dist.
check-release:
	hadolint deploy/Dockerfile
	systemd-analyze security --offline=true --threshold=20 deploy/tarry.service
	goreleaser check
	goreleaser release --snapshot --clean

# grep finds the tests, because "go test -list" would first link every package's.
fuzz:
	for p in $$(go list -f '{{.Dir}}' ./...); do for f in $$(grep -hso '^func Fuzz[A-Za-z0-9_]*' $$p/*_test.go | cut -d' ' -f2); do \
		go test -run '^$$' -fuzz "^$$f$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$p || exit; done; done

# This takes Linux on x86-64, and for Bergamot's engine either micromamba or PYTHON310, the path
# of a Python 3.10. NTREX is a folder of en.txt, de.txt and pt.txt. Run nothing beside it.
# BENCH_FLAGS=-help lists the options.
bench: $(BENCH_VENV)/.done
	CGO_ENABLED=0 go build -o $(BIN)/ ./cmd/tarry ./bench
	@$(BIN)/bench -tarry $(BIN)/tarry -python $(BENCH_VENV)/bin/python \
		-ntrex '$(NTREX)' -rounds $(ROUNDS) -chart '$(CHART)' $(BENCH_FLAGS)

# Tarry's own costs, mostly with an engine that does nothing.
bench-overhead:
	CGO_ENABLED=0 go build -o $(BIN)/ ./cmd/tarry ./bench
	$(BIN)/bench -tarry $(BIN)/tarry -only leak -rounds 1
	go test -p 1 -run '^$$' -bench . -benchtime 10x ./scheduler ./server ./internal/simulate
	CORPUS='$(abspath $(CORPUS))' go test -run '^$$' -bench . -benchtime 2x ./server/web

bench-fleet:
	CORPUS='$(abspath $(CORPUS))' go test -count=1 -timeout=60m -run '^$$' -bench . -benchtime 1x ./trials

# A language model through Tarry and directly. This takes what test-llama does. Run nothing beside it.
bench-llama: $(LLAMA_SERVER) $(LLAMA_MODEL)
	CGO_ENABLED=0 go build -o $(BIN)/ ./cmd/tarry ./bench
	@$(BIN)/bench -only llama -tarry $(BIN)/tarry -llama-server '$(LLAMA_SERVER)' -llama-model '$(LLAMA_MODEL)' \
		-ntrex '$(NTREX)' -rounds $(ROUNDS) $(BENCH_FLAGS)

# Each folder under tools/ is a module that pins some tools, which keeps them out of the product's go.mod.
$(BIN)/.%: tools/%/go.mod
	GOBIN=$(BIN) go -C tools/$* install tool
	touch $@

$(CURDIR)/.tools/python3.10/bin/python:
	@command -v micromamba >/dev/null || { echo "Bergamot's engine needs Python 3.10: install micromamba, or give PYTHON310=PATH" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/python3.10 --override-channels --channel conda-forge python=3.10

$(LLAMA)/bin/llama-server:
	@command -v micromamba >/dev/null || { echo "This needs llama.cpp: install micromamba, or give LLAMA_SERVER=PATH" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(LLAMA) --override-channels --channel conda-forge 'llama.cpp=$(LLAMA_VERSION)=cpu*'

$(CURDIR)/.tools/SmolLM2-135M-Instruct.gguf: $(GGUF_SCRIPTS)/make_gguf.py $(GGUF_VENV)/.done
	$(GGUF_VENV)/bin/python $< $@

%/node_modules/.done: %/package-lock.json
	cd $* && npm ci --silent
	touch $@

$(VENV)/.done: $(ENGINE)/requirements.txt $(ENGINE)/requirements-dev.txt
$(BENCH_VENV)/.done: override PYTHON := $(PYTHON310)
$(BENCH_VENV)/.done: bench/requirements.txt | $(if $(filter file,$(origin PYTHON310)),$(PYTHON310))
$(CONVERT_VENV)/.done: $(ENGINE)/requirements-convert.txt $(ENGINE)/requirements-dev.txt
$(E2E_VENV)/.done: examples/python/requirements.txt e2e/requirements.txt
$(GGUF_VENV)/.done: $(GGUF_SCRIPTS)/requirements.txt
$(VENV)/.done $(BENCH_VENV)/.done $(E2E_VENV)/.done $(CONVERT_VENV)/.done $(GGUF_VENV)/.done:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet $(addprefix -r ,$^)
	touch $@
