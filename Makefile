# Every target sets up what it needs, inside .venv. Only Python 3.11+ and git are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := $(BIN)/threadnote --home .demo
SMOKE := tests/e2e/test_working_day.py tests/test_clients.py tests/pure/code tests/pure/seeding \
	tests/pure/setup tests/surfaces/cli/test_front_door.py tests/surfaces/team/test_team_server.py

# The tests start many processes, each of which would otherwise compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint format generated thorough test-openviking test-local-ai test-conformance test-clients clean

demo: $(VENV)/.base
	rm -rf .demo
	$(DEMO) import README.md docs --project threadnote
	$(DEMO) recall "what happens to secrets in a note?" --project threadnote --limit 3
	$(BIN)/python docs/examples/demo_home.py .demo

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy threadnote docs/examples/with_*.py
	$(BIN)/lint-imports --no-cache
	@# In a shallow clone, lint says which lines it could not date, and exits 2. A finding still fails.
	test ! -e .git || $(BIN)/threadnote lint README.md CONTRIBUTING.md docs/*.md \
		|| test "$$? $$(git rev-parse --is-shallow-repository)" = "2 true"

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The reference pages.
generated: $(VENV)/.dev
	$(BIN)/python -m scripts.reference

# The same tests, with many more examples and fresh seeds.
thorough: $(VENV)/.dev
	HYPOTHESIS_PROFILE=thorough $(BIN)/pytest -n auto -o faulthandler_timeout=0

# The floors in pyproject.toml are true: a use of each dependency, at the lowest version allowed.
test-lowest: $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/lowest
	$(BIN)/uv pip install --quiet --python .cache/lowest --resolution lowest-direct --editable ".[all]"
	.cache/lowest/bin/pytest -q -p no:cacheprovider -W "ignore:Unknown config option" $(SMOKE)

# The connector's contract tests, against a real OpenViking on loopback. It takes 1 GB in .cache.
test-openviking: $(VENV)/.dev .cache/openviking/bin/openviking-server
	OPENVIKING_SERVER=$(CURDIR)/.cache/openviking/bin/openviking-server \
		$(BIN)/pytest tests/operations/features/viking/test_openviking_contract.py

.cache/openviking/bin/openviking-server:
	$(PYTHON) -m venv .cache/openviking
	.cache/openviking/bin/python -m pip install --quiet openviking==0.5.2

# Local AI against a real llama-server from conda-forge, which needs micromamba. GGUF is any small
# chat model. Without one, TO_GGUF is a script that converts SmolLM2: `TO_GGUF FOLDER OUT.gguf`.
LLAMA_SERVER ?= $(CURDIR)/.cache/llama.cpp/bin/llama-server
GGUF ?= .cache/smollm2.gguf
test-local-ai: $(VENV)/.dev $(LLAMA_SERVER) $(GGUF)
	LLAMA_SERVER=$(LLAMA_SERVER) GGUF=$(GGUF) $(BIN)/pytest tests/e2e/test_real_llama.py

$(CURDIR)/.cache/llama.cpp/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/.cache/llama.cpp \
		--override-channels --channel conda-forge "llama.cpp=*=cpu*"

.cache/smollm2.gguf: | $(VENV)/.dev
	$(if $(TO_GGUF),,$(error Give GGUF=FILE, or TO_GGUF=SCRIPT to convert SmolLM2-135M-Instruct))
	$(BIN)/python -m pip install --quiet gguf
	$(BIN)/hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir .cache/smollm2 \
		config.json tokenizer.json tokenizer_config.json model.safetensors
	$(BIN)/python $(TO_GGUF) .cache/smollm2 $@

# The official MCP conformance suite, against our servers on loopback. It needs Node 22.
test-conformance: $(VENV)/.dev .cache/conformance/node_modules/.bin/conformance
	$(BIN)/python -m tests.conformance .cache/conformance/node_modules/.bin/conformance

.cache/conformance/node_modules/.bin/conformance: Makefile
	npm install --silent --prefix .cache/conformance @modelcontextprotocol/conformance@0.2.0-alpha.12
	touch $@

# Whole conversations with the five real agent clients, against a mock model. It needs Linux and
# micromamba, and takes 2 GB in CLIENTS. No client runs outside a namespace that has only loopback.
CLIENTS ?= $(CURDIR)/.cache/clients
WITH_NODE := PATH="$(CLIENTS)/node/bin:$$PATH"
test-clients: $(VENV)/.dev $(CLIENTS)/npm/.installed
	AGENT_CLIENTS=$(CLIENTS) tests/clients/offline $(BIN)/pytest tests/clients $(PYTEST_ARGS)

$(CLIENTS)/node/bin/node:
	micromamba create --yes --quiet --prefix $(CLIENTS)/node \
		--override-channels --channel conda-forge "nodejs=24"

# The packages' own install scripts start the clients, so those run offline too.
$(CLIENTS)/npm/.installed: tests/clients/package.json | $(CLIENTS)/node/bin/node
	mkdir -p $(@D) $(CLIENTS)/home && cp $< $(@D)
	$(WITH_NODE) npm install --silent --ignore-scripts --prefix $(@D)
	tests/clients/offline env -i HOME=$(CLIENTS)/home $(WITH_NODE) \
		npm rebuild --silent --prefix $(@D) @anthropic-ai/claude-code opencode-ai
	touch $@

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
