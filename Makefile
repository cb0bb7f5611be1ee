# Everything here sets up what it needs, under .tools. It takes only Go and Python 3.10+.

PYTHON ?= python3
BIN := $(CURDIR)/.tools/bin
VENV := $(CURDIR)/.tools/venv
ENGINE := worker/builtin/python

# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
FUZZTIME ?= 10s

.PHONY: build test test-go test-python test-install lint generate check-generated fuzz

build:
	CGO_ENABLED=0 go build ./cmd/tarry

test: test-go test-python

test-go:
	go test $(RACE) -count=1 -timeout=30m ./...

test-python: $(VENV)/.done
	cd $(ENGINE) && $(VENV)/bin/pytest -q

test-install:
	bash .ci/test-install

lint: $(BIN)/.lint $(BIN)/.buf $(VENV)/.done
	$(BIN)/golangci-lint run
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	cd $(ENGINE) && $(VENV)/bin/ruff check && $(VENV)/bin/ruff format --check && $(VENV)/bin/mypy
	go mod tidy -diff

generate: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate

check-generated: $(BIN)/.buf $(BIN)/.protoc
	$(BIN)/buf generate --output .tools/fresh
	diff -r gen .tools/fresh/gen

fuzz:
	for p in $$(go list ./...); do for f in $$(go test -list '^Fuzz' $$p | grep '^Fuzz'); do \
		go test -run '^$$' -fuzz "^$$f$$" -fuzztime $(FUZZTIME) $$p || exit; done; done

# Each folder under tools/ is a module that pins some, apart from the product's go.mod.
$(BIN)/.%: tools/%/go.mod
	GOBIN=$(BIN) go -C tools/$* install tool
	touch $@

$(VENV)/.done: $(ENGINE)/requirements.txt $(ENGINE)/requirements-dev.txt
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet $(addprefix -r ,$^)
	touch $@
