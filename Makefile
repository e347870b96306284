# Every target does its own set-up, into .venv and .tools.
PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: installs docs surface demo quick test shortcuts lint format bench fuzz soak mutants bench-peers formats hosts postgres browser tools screenshot clean

demo: .venv/.installed
	$(BIN)/turnkeep demo

# Every test of the rules, on fakes: no host, browser, database or wheel.
QUICK := tests/core tests/interpreter tests/testing tests/simulator tests/soak tests/fuzz
quick: .venv/.dev
	$(BIN)/pytest -q -n auto -m "not on_disk" $(QUICK) $(ARGS)

test: .venv/.dev hosts postgres browser tools
	$(BIN)/pytest -q -n auto $(ARGS)

# Every scripted agent under every setting. It writes the table in docs/guarantees.md.
shortcuts: .venv/.dev tools
	cd tests && ../$(BIN)/python -m shortcuts $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.dev postgres
	cd tests && ../$(BIN)/python -m bench $(ARGS)

bench-peers: .venv/.dev
	cd tests && ../$(BIN)/python -m bench peers $(ARGS)

docs: .venv/.dev
	$(BIN)/python tests/release/generated.py

# Pins what has been added to the public surface.
surface: .venv/.dev
	cd tests && ../$(BIN)/python -m release.surface

fuzz: .venv/.dev
	cd tests && ../$(BIN)/python -m fuzz $(ARGS)

soak: .venv/.dev postgres
	cd tests && ../$(BIN)/python -m soak $(ARGS)

mutants: .venv/.dev
	cd tests && ../$(BIN)/python -m soak.mutants $(ARGS)

# Keeps a ledger of each store in today's format, for every later version to open.
formats: .venv/.dev postgres
	cd tests && ../$(BIN)/python -m formats.keep

installs: .venv/.dev
	$(BIN)/python tests/release/installs.py $(ARGS)

hosts: .venv/.dev
	$(BIN)/python tests/support/install_hosts.py

postgres: .venv/.dev
	$(BIN)/python tests/support/postgres.py

tools: .venv/.dev
	$(BIN)/python tests/support/tools.py

browser: .venv/.dev
	$(BIN)/python tests/support/browser.py

screenshot: browser
	cd tests && ../$(BIN)/python -m cli.web.screenshot ../docs/screenshot.png

clean:
	rm -rf .venv .tools dist

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
