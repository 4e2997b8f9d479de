PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test browser lint wheel gpu

run: $(VENV)/.installed
	$(BIN)/streamlit run app/main.py

test: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --ignore tests/browser

browser: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile tests/browser

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: $(VENV)/.installed
	$(BIN)/python -m tools.check_wheel

# It makes no environment, so that it runs on a GPU server with only the training libraries.
gpu:
	PYTHONPATH=core:$$PYTHONPATH $(PYTHON) -m benchmarks.gpu

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -e ".[dev]"
	touch $@
