PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test lint coverage benchmark soak mutate litex lock

demo: .venv/runs
	$(BIN)/tlu train worked-example --textbook --trace
	@echo
	$(BIN)/tlu train breast_cancer --save build/breast_cancer.json
	@echo
	$(BIN)/tlu verilog --model build/breast_cancer.json -o build/tlu_core.v

test: .venv/tests
	$(BIN)/pytest --numprocesses auto --dist worksteal $(PYTEST_OPTIONS)

lint: .venv/tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

coverage: PYTEST_OPTIONS += --cov
coverage: test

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

.venv/runs: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/tests: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	@touch $@ .venv/runs

.venv/litex: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[litex]"
	@touch $@ .venv/runs

demo: | build
build:
	mkdir $@
