# Every target sets up what it needs in .venv, from Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# With worksteal, neighbouring tests stay in one process and so share their fixtures.
PYTEST_ON_EVERY_CORE := $(BIN)/pytest -n auto --dist worksteal

# The matrices here are small, so extra BLAS threads only get in each other's way.
export OMP_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1

.DEFAULT_GOAL := help
.PHONY: html pdf test test-long test-install serve lint bench clean help

html: $(READY) ## Build the book into _build/html
	$(BIN)/nnmech book --out _build/html --cache _build/cache

pdf: html ## Build _build/latex/nnmech.pdf too, and link it from the site; needs XeLaTeX
	@command -v latexmk >/dev/null || { echo "make pdf needs XeLaTeX and latexmk: see book/guides/maintainers.md"; exit 1; }
	$(BIN)/sphinx-build -b latex -W -n -q -c . -d _build/cache book _build/latex
	cd _build/latex && latexmk -xelatex -halt-on-error -quiet nnmech.tex
	cp _build/latex/nnmech.pdf _build/html/downloads/
	$(MAKE) html

test: html ## Run the tests, on the library and on the built book
	$(PYTEST_ON_EVERY_CORE) -m "not long"

test-long: html ## Run the long trials, of which make test runs a sample
	$(PYTEST_ON_EVERY_CORE) -m long

test-install: $(READY) ## Install the package elsewhere, in the locked and the lowest versions, and run it there
	$(BIN)/pytest -n 0 tests/installed.py

serve: $(READY) ## Serve the book at http://127.0.0.1:8000 and rebuild it on every edit
	$(BIN)/sphinx-autobuild -n -j auto -c . -d _build/cache --watch src --watch exercises \
		--re-ignore __pycache__ book _build/html

lint: $(READY) ## Check style (ruff) and types (mypy)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY) ## Measure speed and accuracy, and fail on a missed target; ONLY="name ..." picks benchmarks, DATA=folder adds public tables
	NNMECH_DATA="$(DATA)" $(BIN)/python -m tests.benchmarks $(ONLY)

clean: ## Remove the built book and the tools' caches, but not .venv
	rm -rf _build dist .mypy_cache .pytest_cache .ruff_cache

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one: make PYTHON=python3.12 html")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --quiet --frozen --all-extras --compile-bytecode --python $(BIN)/python
	@touch $@
