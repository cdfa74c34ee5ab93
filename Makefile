PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint bench drill train

demo: .venv/installed
	$(BIN)/anamnesis demo

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint deploy/template.yaml

drill: .venv/installed-dev
	$(BIN)/python -m drill

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

train:
	$(PYTHON) -m venv .venv-training
	.venv-training/bin/pip install -q -e . -r training/requirements.txt
	.venv-training/bin/python -m training "$(DATA)" $(ONLY)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
