# `make demo`, `make test` and `make lint` each create the environment that they need.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint protos stubs
.DELETE_ON_ERROR:

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

# The tests start hundreds of processes, which should not each compile the package's Python.
test: $(VENV)/.installed-dev
	$(BIN)/python -m compileall -q fastsep server
	$(BIN)/fastsep compile --this-processor
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python protos/sync.py --check
	$(BIN)/python scripts/stubs.py --check

protos: $(VENV)/.installed
	$(BIN)/python protos/sync.py
	PYTHON=$(PYTHON) protos/generate.sh

stubs: $(VENV)/.installed
	$(BIN)/python scripts/stubs.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fastsep needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[web]'
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed
