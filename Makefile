PYTHON ?= python3
VENV ?= .venv
FLOORS ?= .venv-floors
BIN := $(VENV)/bin

.PHONY: run test real-data browser doctest docs lint wheel floors gpu

run: $(VENV)/.installed
	$(BIN)/streamlit run app/main.py

test: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --ignore tests/browser --ignore tests/docs -m "not real_data"

# The slow tests, which train models on the built-in datasets.
real-data: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup tests/purchases tests/photos -m real_data

browser: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup tests/browser

# The examples of the docstrings, the README and the tutorial. They train real models, in one store.
doctest: $(VENV)/.installed
	$(BIN)/pytest tests/docs

docs: $(VENV)/.installed
	$(BIN)/mkdocs build --strict

# PLW1514 finds text that is read with no encoding, which would break on Windows.
lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff check --preview --select PLW1514 core app pages
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: $(VENV)/.installed
	$(BIN)/python -m tools.check_wheel

# The tests on Python 3.11, with the oldest version of each dependency that pyproject.toml allows.
floors: $(VENV)/.installed
	$(BIN)/uv venv --clear --python 3.11 $(FLOORS)
	$(BIN)/uv pip install --python $(FLOORS) --resolution lowest-direct -e ".[dask]"
	$(BIN)/uv pip install --python $(FLOORS) -e ".[test]"
	OMP_NUM_THREADS=1 $(FLOORS)/bin/pytest -n 2 --dist loadgroup --ignore tests/browser --ignore tests/docs

# It makes no environment, so that it runs on a GPU server with only the training libraries.
gpu:
	PYTHONPATH=core:$$PYTHONPATH $(PYTHON) -m benchmarks.gpu
	PYTHONPATH=core:$$PYTHONPATH $(PYTHON) -m benchmarks.gpu_engine

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
ifdef LIGHT
	$(BIN)/pip install uv
	$(BIN)/uv pip install --python $(VENV) --torch-backend cpu torch torchvision
endif
	$(BIN)/pip install -e ".[dev]"
	touch $@
