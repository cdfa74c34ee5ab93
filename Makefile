PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test test-slow lint explore fuzz soak bench drill train

# The long runs take a new seed each time, and print it so that a failure can be repeated.
SEED := $(shell date +%s)

demo: .venv/installed
	$(BIN)/anamnesis demo

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint deploy/template.yaml

explore: .venv/installed-dev
	EXPLORE_SEED=$(SEED) EXPLORE_EXAMPLES=$(or $(EXAMPLES),200) $(BIN)/pytest tests/test_promises.py tests/test_fold.py

fuzz: .venv/installed-dev
	EXPLORE_SEED=$(SEED) EXPLORE_EXAMPLES=$(or $(EXAMPLES),20000) $(BIN)/pytest tests/test_fuzz.py

soak: .venv/installed-dev
	bash .ci/with-postgres $(BIN)/python -m drill.soak --seed $(SEED) --faults $(or $(FAULTS),10000)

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
