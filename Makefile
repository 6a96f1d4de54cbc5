PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/visinertial demo

test: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.py | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/.installed-for-tests: setup.py | $(BIN)/pip
	$(BIN)/pip install -e '.[ros,evaluate,test]'
	touch $@ .venv/.installed
