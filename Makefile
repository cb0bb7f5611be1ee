# Everything here sets up what it needs, under .tools. It takes only Go and Python 3.10+,
# except that lint and test-e2e also take Node 20+, and test-e2e takes Chromium and curl.

PYTHON ?= python3
BIN := $(CURDIR)/.tools/bin
VENV := $(CURDIR)/.tools/venv
BENCH_VENV := $(CURDIR)/.tools/bench-venv
E2E_VENV := $(CURDIR)/.tools/e2e-venv
CONVERT_VENV := $(CURDIR)/.tools/convert-venv
ENGINE := worker/builtin/python
NODE_MODULES := e2e/node_modules/.done examples/node/node_modules/.done

# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# A count, because Go's fuzzer can report the end of a duration as a failure.
FUZZTIME ?= 50000x
ROUNDS ?= 6
CHART ?= docs/latency.svg

.PHONY: build test test-go test-python test-e2e test-install test-convert example-stubs lint generate check-generated fuzz bench

build:
	CGO_ENABLED=0 go build ./cmd/tarry

test: test-go test-python

test-go:
	go test $(RACE) -count=1 -timeout=30m ./...

test-python: $(VENV)/.done
	cd $(ENGINE) && $(VENV)/bin/pytest -q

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

lint: $(BIN)/.lint $(BIN)/.buf $(VENV)/.done example-stubs
	for dir in . examples/embed; do (cd $$dir && $(BIN)/golangci-lint run && go mod tidy -diff) || exit; done
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	for dir in $(ENGINE) bench examples/python; do (cd $$dir && $(VENV)/bin/ruff check && $(VENV)/bin/ruff format --check) || exit; done
	for dir in $(ENGINE) bench; do (cd $$dir && $(VENV)/bin/mypy) || exit; done
	cd examples/python && $(VENV)/bin/mypy --python-executable $(E2E_VENV)/bin/python
	cd e2e && npx tsc -p tsconfig.page.json && npx tsc -p tsconfig.example.json
	e2e/node_modules/.bin/biome ci --colors=off

generate: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate

check-generated: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate --output .tools/fresh
	diff -r gen .tools/fresh/gen

fuzz:
	for p in $$(go list ./...); do for f in $$(go test -list '^Fuzz' $$p | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$f$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$p || exit; done; done

# Run nothing beside it. CORPUS is English text, and REFERENCE, if given, its German.
bench: $(BENCH_VENV)/.done
	go build -o $(BIN)/ ./cmd/tarry ./bench
	$(BIN)/bench -tarry $(BIN)/tarry -python $(BENCH_VENV)/bin/python \
		-corpus '$(CORPUS)' -reference '$(REFERENCE)' -rounds $(ROUNDS) -chart '$(CHART)'
	go test -p 1 -run '^$$' -bench . -benchtime 10x ./scheduler ./server ./internal/simulate
	CORPUS='$(abspath $(CORPUS))' go test -run '^$$' -bench . -benchtime 2x ./server/web

# Each folder under tools/ is a module that pins some, apart from the product's go.mod.
$(BIN)/.%: tools/%/go.mod
	GOBIN=$(BIN) go -C tools/$* install tool
	touch $@

%/node_modules/.done: %/package-lock.json
	cd $* && npm ci --silent
	touch $@

$(VENV)/.done: $(ENGINE)/requirements.txt $(ENGINE)/requirements-dev.txt
$(BENCH_VENV)/.done: bench/requirements.txt
$(CONVERT_VENV)/.done: $(ENGINE)/requirements-convert.txt $(ENGINE)/requirements-dev.txt
$(E2E_VENV)/.done: examples/python/requirements.txt e2e/requirements.txt
$(VENV)/.done $(BENCH_VENV)/.done $(E2E_VENV)/.done $(CONVERT_VENV)/.done:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet $(addprefix -r ,$^)
	touch $@
