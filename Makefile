# `make demo` and `make test` each do all their own set-up, inside this folder. They need Python 3.10 or later.

PYTHON ?= python3
PYTEST_ARGS ?=

BIN := .venv/bin
OLD_DJANGO := .tools/django-4.2
NPM := $(shell command -v npm)

# $(call create,VENV): an environment that exists is kept. pip is added later, and only if uv is not there.
create = test -x $(1)/bin/python || \
	{ $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10))' && $(PYTHON) -m venv --without-pip $(1); } || \
	uv venv --python '>=3.10' $(1) || \
	{ echo "Iris needs Python 3.10 or later. Name one, as in: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }

# $(call install,VENV,PACKAGES): uv is quicker, but does not read pip's settings, so pip gets a turn if it fails.
install = uv=$$(PATH="$(CURDIR)/$(BIN):$$PATH" command -v uv); \
	if [ -n "$$uv" ] && "$$uv" --version >/dev/null 2>&1 && "$$uv" pip install -q -p $(1)/bin/python $(2); then :; \
	elif $(1)/bin/python -m pip --version >/dev/null 2>&1 || $(1)/bin/python -m ensurepip >/dev/null 2>&1; then \
		$(1)/bin/python -m pip install -q $(2); \
	elif $(PYTHON) -m pip --version >/dev/null 2>&1; then $(PYTHON) -m pip --python $(1)/bin/python install -q $(2); \
	else echo "This Python has no pip. Install uv, or on Debian and Ubuntu: sudo apt-get install python3-venv" >&2; \
		false; fi

# The tests start many Pythons, each of which would compile every import again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-slow lint setup browser old-django js
.NOTPARALLEL:

help:
	@echo "make demo    install the core and Chromium, then run the demo"
	@echo "make test    install everything, then run the tests (PYTEST_ARGS=tests/policy runs some)"
	@echo "make test-slow   the rest of the tests: whole jobs, matrices and outside services"
	@echo "make lint    ruff, mypy, import-linter and the type check of js/"
	@echo "make setup   only install what the tests need"

demo: browser
	@$(BIN)/iris demo

test: MARKS = not slow
test-slow: MARKS = slow
test test-slow: setup
	@if [ -e $(OLD_DJANGO)/installed ]; then \
		export IRIS_TEST_OLD_DJANGO="$${IRIS_TEST_OLD_DJANGO:-$(CURDIR)/$(OLD_DJANGO)/bin/python}"; fi; \
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest -n 2 --dist loadfile -ra -m "$(MARKS)" $(PYTEST_ARGS)

lint: .venv/installed-dev js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@if [ -n "$(NPM)" ]; then cd js && npm run check; else echo "Skipped the type check of js/: it needs npm."; fi

setup: .venv/installed-dev browser old-django js

browser: .venv/installed-core
	@$(BIN)/iris install

.venv/installed-core: pyproject.toml
	@echo "Installing Iris in .venv..."
	@$(call create,.venv)
	@$(call install,.venv,-e .)
	@touch $@

.venv/installed-dev: pyproject.toml
	@echo "Installing Iris with every extra in .venv..."
	@$(call create,.venv)
	@$(call install,.venv,uv)
	@$(call install,.venv,-e '.[dev]')
	@touch .venv/installed-core $@

old-django:
	@test -e $(OLD_DJANGO)/installed || \
	( $(call create,$(OLD_DJANGO)) && $(call install,$(OLD_DJANGO),'django==4.2.*') && touch $(OLD_DJANGO)/installed ) || \
	echo "Django 4.2 could not be installed, so the upgrade test will be skipped."

js:
	@if [ -z "$(NPM)" ]; then echo "There is no npm, so the accessibility tests will be skipped."; \
	elif [ ! -e js/node_modules/.installed ] || [ js/package.json -nt js/node_modules/.installed ]; then \
		cd js && npm install --no-audit --no-fund --no-package-lock --loglevel=error && touch node_modules/.installed || \
		echo "npm install failed in js/, so the accessibility tests will be skipped."; fi
