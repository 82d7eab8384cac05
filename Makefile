PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.with-dev

.PHONY: demo test test-newest test-wine check reference setup

demo: .venv/.with-local
	$(BIN)/tabwright ask datasets/samples/orders.csv "Which region has the highest total amount?"

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist loadgroup

test-newest:
	.ci/newest-python

test-wine:
	.ci/wine

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

reference: $(READY)
	$(BIN)/python tests/reference.py

setup: $(READY)

.venv/.with-%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tabwright needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[$*]'
	@# pip would use one core, and compile the libraries' own tests too. Templates fail, harmlessly.
	@$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib agent common datasets sandbox || true
	touch $@
