PYTHON ?= python3
VENV ?= .venv
RESOLUTION ?= highest
BIN := $(VENV)/bin
INSTALL := $(if $(CI),,--compile-bytecode) --resolution $(RESOLUTION) --python $(BIN)/python
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

.PHONY: demo test test-slow lint bench bench-stages picture

demo: $(VENV)/.installed
	$(BIN)/nightproof demo

test: lint
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/.installed-dev
	$(PYTEST) -m slow

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev $(if $(ONLY),,bench-stages)
	$(BIN)/python benchmarks/run.py $(ONLY)

bench-stages: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .bench/yasa
	$(BIN)/uv pip install --quiet --compile-bytecode --python .bench/yasa/bin/python yasa==0.8.1
	$(BIN)/python benchmarks/stages.py .bench/yasa/bin/python

picture: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/picture.py docs/report.png

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet $(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet $(INSTALL) --editable '.[dev]'
	touch $@
