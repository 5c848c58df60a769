PYTHON ?= python3
BIN := .venv/bin

# pip would compile every file to bytecode on one processor core, other packages' tests included.
define install
$(BIN)/python -m pip install --quiet --no-compile --constraint requirements.lock --editable "$(PACKAGE)"
-$(BIN)/python -m compileall -qq -j0 -x /tests/ .
endef

.PHONY: demo test test-all lint coverage benchmark soak mutate litex lock

demo: .venv/runs
	$(BIN)/tlu train worked-example --textbook --trace
	@echo
	$(BIN)/tlu train breast_cancer --save build/breast_cancer.json
	@echo
	$(BIN)/tlu verilog --model build/breast_cancer.json -o build/tlu_core.v

test: PYTEST_OPTIONS += -m "not slow"
test test-all: .venv/tests
	$(BIN)/pytest --numprocesses auto --dist worksteal $(PYTEST_OPTIONS)

lint: .venv/tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

coverage: PYTEST_OPTIONS += --cov
coverage: test-all

benchmark: .venv/tests
	$(BIN)/python -m benchmarks

soak: .venv/tests
	$(BIN)/python benchmarks/soak.py

mutate: .venv/tests
	$(BIN)/python -m tests.mutation

litex: .venv/litex
	$(MAKE) -C examples/litex PYTHON=$(abspath $(BIN))/python

lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: PACKAGE = .
.venv/runs: pyproject.toml requirements.lock | $(BIN)/python
	$(install)
	@touch $@

.venv/tests: PACKAGE = .[test,lint]
.venv/tests: pyproject.toml requirements.lock | $(BIN)/python
	$(install)
	@touch $@ .venv/runs

.venv/litex: PACKAGE = .[litex]
.venv/litex: pyproject.toml requirements.lock | $(BIN)/python
	$(install)
	@touch $@ .venv/runs

demo: | build
build:
	mkdir $@
