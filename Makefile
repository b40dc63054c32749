PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run example test test-pages test-install lint format chaos bench

# Options for `up` go in ARGS: make run ARGS="--port 9000"
run: .venv/run.done
	@exec $(BIN)/fortunes-tower up --demo $(ARGS)

# An operator's lobby and wallet, with the game beside them.
example: .venv/run.done
	@exec $(BIN)/python -m ops.example $(ARGS)

# All that needs no browser. Many tests wait for a server, so four at once keep two cores busy.
test: .venv/dev.done
	$(BIN)/pytest -n 4 --dist loadgroup --no-loadscope-reorder --ignore tests/e2e/pages $(ARGS)

# The pages, in each of the system's browsers.
test-pages: .venv/dev.done
	PAGES_BROWSER=chromium $(BIN)/pytest -n 2 --dist loadgroup tests/e2e/pages $(ARGS)
	PAGES_BROWSER=firefox $(BIN)/pytest -n 2 tests/e2e/pages $(ARGS)

# What is committed, installed from a clone, the wheel and git; an upgrade from each release;
# the pins for each Python, and the oldest versions that pyproject.toml allows.
test-install: .venv/dev.done
	$(BIN)/pytest -n 2 -m install $(ARGS)

# These two are sized for half an hour on two cores. LONG=1 makes them several times longer.
chaos: .venv/dev.done
	$(BIN)/python -m tests.chaos $(if $(LONG),--commands 1000000 --faults 1000) $(ARGS)
	$(BIN)/python -m tests.domain.odds.million_hands $(if $(LONG),1000000,50000)
	$(BIN)/python -m tests.domain.audit.false_alarms $(if $(LONG),2000,200)
	$(BIN)/python -m tests.domain.odds.takings
	$(if $(LONG),$(BIN)/python -m tests.domain.odds.shipped_figures)
	BOOKS_HANDS=$(if $(LONG),100000,5000) $(BIN)/pytest tests/e2e/workers/test_books.py
	$(BIN)/pytest -m long

bench: .venv/dev.done
	$(BIN)/python -m tests.bench $(if $(LONG),--events 1000000) $(ARGS)

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev.done
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Python 3.11 or later is needed. Name one: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/run.done: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/dev.done: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/run.done
