PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST_OPTIONS ?= -n auto --dist loadfile
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint models

demo: $(VENV)/.base
	@$(BIN)/overheard demo
	@echo "First put overheard on your path: source $(BIN)/activate"

# A worker for each core leaves none for libraries' threads. And without bytecode, each command that
# a test runs would compile its imports again.
test: $(VENV)/.test
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(BIN)/python -m pytest $(PYTEST_OPTIONS)

# mypy checks the code of every extra, so it needs them all.
lint: $(VENV)/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

models: $(VENV)/.all
	$(INSTALL) wordfreq
	for kind in thesis neural fast; do $(BIN)/python -m training $$kind || exit 1; done
	for part in reader finding on_air; do $(BIN)/python -m training.$$part || exit 1; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[test]'
	@touch $@ $(VENV)/.base

$(VENV)/.all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[aws,cluster,dask,lucene,neural,spacy,test,lint]'
	@touch $@ $(VENV)/.test $(VENV)/.base
