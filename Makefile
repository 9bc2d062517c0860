PYTHON ?= python3
VENV ?= .venv
RESOLUTION ?= highest
BIN := $(VENV)/bin
INSTALL := --compile-bytecode --resolution $(RESOLUTION) --python $(BIN)/python

.PHONY: demo test bench picture

demo: $(VENV)/.installed
	$(BIN)/nightproof demo

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

bench: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/run.py $(ONLY)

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
