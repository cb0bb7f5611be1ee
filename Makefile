# Everything here sets up what it needs, under .tools. It takes only Go and Python 3.10+.

PYTHON ?= python3
BIN := $(CURDIR)/.tools/bin
VENV := $(CURDIR)/.tools/venv
BENCH_VENV := $(CURDIR)/.tools/bench-venv
CONVERT_VENV := $(CURDIR)/.tools/convert-venv
ENGINE := worker/builtin/python

# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
FUZZTIME ?= 10s
ROUNDS ?= 6
CHART ?= docs/latency.svg

.PHONY: build test test-go test-python test-install test-convert lint generate check-generated fuzz bench

build:
	CGO_ENABLED=0 go build ./cmd/tarry

test: test-go test-python

test-go:
	go test $(RACE) -count=1 -timeout=30m ./...

test-python: $(VENV)/.done
	cd $(ENGINE) && $(VENV)/bin/pytest -q

# This installs PyTorch twice, for the tests and by Tarry itself, and needs 16 GB.
test-convert: $(CONVERT_VENV)/.done
	cd $(ENGINE) && $(CONVERT_VENV)/bin/pytest -q tests/convert

test-install:
	bash .ci/test-install

lint: $(BIN)/.lint $(BIN)/.buf $(VENV)/.done
	$(BIN)/golangci-lint run
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	for dir in $(ENGINE) bench; do \
		(cd $$dir && $(VENV)/bin/ruff check && $(VENV)/bin/ruff format --check && $(VENV)/bin/mypy) || exit; done
	go mod tidy -diff

generate: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate

check-generated: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate --output .tools/fresh
	diff -r gen .tools/fresh/gen

fuzz:
	for p in $$(go list ./...); do for f in $$(go test -list '^Fuzz' $$p | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$f$$" -fuzztime $(FUZZTIME) $$p || exit; done; done

# Run nothing beside it. CORPUS is English text, and REFERENCE, if given, its German.
bench: $(BENCH_VENV)/.done
	go build -o $(BIN)/ ./cmd/tarry ./bench
	$(BIN)/bench -tarry $(BIN)/tarry -python $(BENCH_VENV)/bin/python \
		-corpus '$(CORPUS)' -reference '$(REFERENCE)' -rounds $(ROUNDS) -chart '$(CHART)'
	go test -p 1 -run '^$$' -bench . -benchtime 10x ./scheduler ./server ./internal/simulate

# Each folder under tools/ is a module that pins some, apart from the product's go.mod.
$(BIN)/.%: tools/%/go.mod
	GOBIN=$(BIN) go -C tools/$* install tool
	touch $@

$(VENV)/.done: $(ENGINE)/requirements.txt $(ENGINE)/requirements-dev.txt
$(BENCH_VENV)/.done: bench/requirements.txt
$(CONVERT_VENV)/.done: $(ENGINE)/requirements-convert.txt $(ENGINE)/requirements-dev.txt
$(VENV)/.done $(BENCH_VENV)/.done $(CONVERT_VENV)/.done:
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet $(addprefix -r ,$^)
	touch $@
