# Every target sets up what it needs in .venv. It takes Python 3.11 or newer, and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet -c constraints.txt

.PHONY: study test test-all lint bench results pins

study: .venv/installed  # The survey's study, on simulated data.
	$(BIN)/motablate run

test: .venv/installed-dev
	$(BIN)/pytest -m "not slow"

test-all: .venv/installed-all  # The other tests: they need the extras, Chromium, pdflatex or minutes.
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	! grep -n '://' constraints.txt

bench: .venv/installed-all  # PARTS="trial online" runs only those.
	$(BIN)/python -m benchmarks $(PARTS)

results: .venv/installed-torch  # The reference study in results/reference.
	$(BIN)/python -m benchmarks.reference

pins: .venv/installed-dev  # Move constraints.txt to the newest versions.
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra dask --extra onnx --extra peers \
		--universal --python-version 3.11 --no-header --no-annotate --quiet --upgrade -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) -e ".[dev]"
	touch $@

# torch is pinned here, so that a CPU build at hand is taken rather than the newest CUDA one.
.venv/installed-torch: .venv/installed
	$(INSTALL) torch==2.13.0
	touch $@

.venv/installed-all: .venv/installed-torch
	$(INSTALL) -e ".[dev,dask,models,onnx,peers]"
	touch $@
