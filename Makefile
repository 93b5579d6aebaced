# Every target sets up what it needs, inside .venv. Only Python 3.11+ and git are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := $(BIN)/threadnote --home .demo

# The tests start many processes, each of which would otherwise compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format generated thorough test-openviking clean

demo: $(VENV)/.base
	rm -rf .demo
	$(DEMO) import README.md docs --project threadnote
	$(DEMO) recall "what happens to secrets in a note?" --project threadnote --limit 3
	$(BIN)/python docs/examples/demo_home.py .demo

test: $(VENV)/.dev
	$(BIN)/pytest -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The reference pages, and the list of what programs may rely on.
generated: $(VENV)/.dev
	$(BIN)/python -m scripts.reference
	$(BIN)/python -m tests.compatibility.surface

# The same tests, with many more examples and fresh seeds.
thorough: $(VENV)/.dev
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -n auto

# The connector's contract tests, against a real OpenViking on loopback. It takes 700 MB in .cache.
test-openviking: $(VENV)/.dev .cache/openviking/bin/openviking-server
	OPENVIKING_SERVER=$(CURDIR)/.cache/openviking/bin/openviking-server \
		$(BIN)/pytest tests/operations/viking/test_openviking_contract.py

.cache/openviking/bin/openviking-server:
	$(PYTHON) -m venv .cache/openviking
	.cache/openviking/bin/python -m pip install --quiet openviking==0.5.2

clean:
	rm -rf $(VENV) .demo .cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade "pip>=25.1"

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group dev
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --group bench
	touch $@
