WANTED := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(WANTED) || echo python3)
VERSION := $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_python_version())')
BIN := .venv/bin
INSTALLED := .venv/installed-$(VERSION)

.PHONY: demo test lint docs

demo: $(INSTALLED)
	$(BIN)/gravec embed karate -m node2vec -o karate.parquet

test: $(INSTALLED)-dev
	$(BIN)/pytest -n auto -q

lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)-dev
	$(BIN)/mkdocs build --strict

# A .venv of another Python lacks this file, and is replaced.
$(BIN)/python$(VERSION):
	$(PYTHON) -m venv --clear .venv

$(INSTALLED): pyproject.toml | $(BIN)/python$(VERSION)
	$(BIN)/python -m pip install -qq -c constraints.txt -e .
	touch $@

ifeq ($(VERSION),$(WANTED))
$(INSTALLED)-dev: pyproject.toml constraints.txt | $(BIN)/python$(VERSION)
	$(BIN)/python -m pip install -qq -c constraints.txt -e ".[dev]"
	touch $@ $(INSTALLED)
else
$(INSTALLED)-dev:
	@echo "The test tools need Python $(WANTED). Put python$(WANTED) on the PATH." >&2; exit 1
endif
