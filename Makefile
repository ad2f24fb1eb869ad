PYTHON ?= python3
BIN := .venv/bin
DEMO_MODEL ?= local/HuggingFaceTB/SmolLM2-360M-Instruct
DEMO_RUN := $(BIN)/casebook run demo/bank.xlsx --suite prose --model $(DEMO_MODEL) --judge local --concurrency 32
QUICK := analysis bank cases cli commands/test_run.py problems released rubrics sheets test_workspace.py

.PHONY: install demo test test-quick lint

install: .venv/installed

# PyPI's torch for Linux brings gigabytes of CUDA, so a CPU build is tried first: one that pip
# already has, then PyTorch's own index.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -c "import torch" 2>/dev/null || test "$$(uname)" != Linux \
		|| { $(BIN)/pip install -q --no-index --no-deps "torch==2.13.0+cpu" 2>/dev/null; } \
		|| $(BIN)/pip install -q --retries 1 --no-deps --index-url https://download.pytorch.org/whl/cpu torch \
		|| echo "No CPU build of torch is in reach, so PyPI's will be used."
	$(BIN)/pip install -q -e ".[local,cluster,mcp,dev]"
	$(BIN)/python -m compileall -q casebook
	touch $@

demo: install
	$(BIN)/casebook init demo > /dev/null
	$(DEMO_RUN) --prompt-version v1
	$(DEMO_RUN) --prompt-version v2
	@echo
	@echo "Open demo/bank.xlsx, and see its last tab."

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --durations 10

# About a minute, with no sandbox, browser, LibreOffice or model.
test-quick: install
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(addprefix tests/,$(QUICK)) \
		-m "not (sandbox or browser or libreoffice or real_model or live)"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
