# Every target first sets up what it needs: gpuenv in .venv and, with apt, what this machine lacks.

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.venv/tools/bin
# Tests start gpuenv hundreds of times. Without cached bytecode, each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-full test-containerd lint docs site dist bench fuzz setup

demo: .venv/.installed
	@scripts/system-packages demo
	$(BIN)/gpuenv build --framework mxnet --gpu rtx2080ti

test: setup
	scripts/with-docker $(BIN)/pytest --numprocesses 2 --dist loadgroup

test-full: setup
	scripts/with-docker $(BIN)/pytest -m full
	$(MAKE) test-containerd

# The tests that need an engine, again on Docker 26.1 with the containerd image store. It takes root.
test-containerd: setup .venv/.docker-installed
	scripts/with-docker --containerd .venv/docker $(BIN)/pytest -m xdist_group -k 'not podman' --ignore tests/full --ignore tests/docs $(ONLY)

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/.installed
	$(BIN)/python scripts/support_table.py >docs/reference/support.md
	$(BIN)/python scripts/schemas.py
	$(BIN)/python scripts/reference.py

# A broken link or anchor is an error.
site: .venv/.dev-installed
	$(BIN)/python scripts/collect_site.py
	$(BIN)/zensical build --clean --strict

# The wheel is made from the source archive, which proves that the archive is whole.
dist: .venv/.installed
	$(BIN)/uv build --clear --out-dir dist

bench: setup
	PYTHONPATH=tests scripts/with-docker --private $(BIN)/python benchmarks/bench.py $(ONLY)

# atheris is no dev dependency, since it has wheels for few platforms.
fuzz: .venv/.dev-installed
	$(BIN)/pip install --quiet atheris
	for parser in fat_binary elf log gpu_name reference requirements; do $(BIN)/python scripts/fuzz.py $$parser || exit; done

setup: .venv/.dev-installed .venv/.tools-installed
	@scripts/system-packages test

$(BIN)/pip:
	@PYTHON=$(PYTHON) scripts/system-packages python
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.installed

.venv/.tools-installed: scripts/install_test_tools.py | .venv/.dev-installed
	$(BIN)/python scripts/install_test_tools.py .venv/tools
	@touch $@

.venv/.docker-installed: scripts/install-newer-docker | .venv/.dev-installed
	PYTHON=$(BIN)/python scripts/install-newer-docker .venv/docker
	@touch $@
