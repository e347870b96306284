# Every target does its own set-up, into .venv and .tools.
PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format bench hosts postgres browser clean

demo: .venv/.installed
	$(BIN)/turnkeep demo

test: .venv/.dev hosts postgres
	$(BIN)/pytest -q -n auto $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.dev
	cd tests && ../$(BIN)/python -m bench $(ARGS)

hosts: .venv/.dev
	$(BIN)/python tests/support/install_hosts.py

postgres: .venv/.dev
	$(BIN)/python tests/support/postgres.py

clean:
	rm -rf .venv .tools dist

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
