# `make help` lists the targets.

DATA ?= data/census
OUT ?= submission
ARGS ?=
PYTHON ?= python3

VENV := .venv
FOLDWISE := $(VENV)/bin/foldwise
INSTALL := $(VENV)/bin/python -m pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS)) --editable

# Recipes read these from the environment, so the shell takes them as text, whatever they hold.
override DATA := $(value DATA)
override OUT := $(value OUT)
override COMPETITION := $(value COMPETITION)
override MESSAGE := $(value MESSAGE)
export DATA OUT COMPETITION MESSAGE

.PHONY: submit report score data runs upload download test test-floors lint bench env help
.DEFAULT_GOAL := submit

submit: env ## Cross-validate on DATA; write the entry and the report to OUT
	@$(FOLDWISE) submit "$$DATA" --out "$$OUT" $(ARGS)

report: env ## The same, with the analyses that need extra fits
	@$(FOLDWISE) submit "$$DATA" --out "$$OUT" --full-report $(ARGS)

score: env ## Score the entry against DATA's solution.csv
	@$(FOLDWISE) score "$$OUT/submission.csv" --solution "$$DATA/solution.csv" $(ARGS)

data: env ## Derive X_train, Y_train and X_test from DATA's raw files
	@$(FOLDWISE) data "$$DATA"

runs: env ## List past runs
	@$(FOLDWISE) runs --out "$$OUT" $(ARGS)

upload: $(VENV)/.with-kaggle ## Send the entry to Kaggle: COMPETITION=slug [MESSAGE=text]
	@$(FOLDWISE) upload --competition "$$COMPETITION" --out "$$OUT" $${MESSAGE:+--message "$$MESSAGE"} $(ARGS)

download: $(VENV)/.with-kaggle ## Fetch a contest into data/: COMPETITION=slug
	@$(FOLDWISE) download --competition "$$COMPETITION" $(ARGS)

test: $(VENV)/.with-test ## Run the tests
	@$(VENV)/bin/python -m pytest -q $(ARGS)

test-floors: ## Run the tests on the oldest libraries that pyproject.toml allows
	@$(MAKE) --no-print-directory test VENV=.venv-floors CONSTRAINTS=.venv-floors/floors.txt

lint: $(VENV)/.with-lint ## Run ruff on all code and mypy on the source
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

bench: $(VENV)/.with-bench ## Measure against the peers: ARGS="--help"
	@$(VENV)/bin/python -m scripts.bench $(ARGS)

env: $(VENV)/.installed $(VENV)/.kernels ## Set up .venv

help: ## Show this list
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /|/' | awk -F'|' '{printf "%-12s %s\n", $$1, $$2}'

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("foldwise needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	@echo "Setting up $(VENV) ..." >&2
	@$(PYTHON) -m venv $(VENV)
	@sed -nE 's/^    "([a-z0-9]+)>=([0-9.]+)",$$/\1==\2/p' pyproject.toml > $(VENV)/floors.txt
	@$(INSTALL) . >&2
	@touch $@

$(VENV)/.with-%: $(VENV)/.installed | env
	@$(INSTALL) '.[$*]' >&2
	@touch $@

# Numba's cache notices a change in a kernel's own file, but not in the kernels that it calls.
$(VENV)/.kernels: $(wildcard src/foldwise/models/trees/*.py) | $(VENV)/.installed
	@rm -f src/foldwise/models/trees/__pycache__/*.nb[ic]
	@touch $@
