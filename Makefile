PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
WORKERS ?= 1
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: serve cluster test test-gpu test-long check-examples lint format playground
.PHONY: bench-compile bench-start bench-gpu bench-ufuncs bench-launches bench-transfers bench-cpu
.PHONY: bench-linearity bench-cluster charts

serve: $(VENV)/.installed
	$(BIN)/ptxd serve --port $(PORT)

cluster: $(VENV)/.installed
	exec scripts/cluster.sh $(BIN)/ptxd $(PORT) $(WORKERS)

# The tests start many processes, and each would compile the source where Python may not keep bytecode.
# Many of them wait, so there is one more pytest process than there are cores.
test: lint check-examples
	$(BIN)/python -m compileall -q client compiler service
	$(BIN)/python -m pytest --numprocesses $$(($$(nproc) + 1)) --maxprocesses 8 $(PYTEST_ARGS)

# Fails, where `test` would skip, if there is no GPU.
test-gpu: $(VENV)/.installed-dev
	PTXD_REQUIRE_GPU=1 $(BIN)/python -m pytest -m gpu --numprocesses auto --maxprocesses 8 $(PYTEST_ARGS)

# The tests on generated programs, with many more of them.
test-long: $(VENV)/.installed-dev
	PTXD_LONG_TESTS=1 $(BIN)/python -m pytest tests/oracle tests/*/test_fuzz.py --numprocesses auto $(PYTEST_ARGS)

# After a change that is meant to move their counts: make check-examples CHECK_ARGS=--update
check-examples: $(VENV)/.installed
	$(BIN)/ptxd check examples $(CHECK_ARGS)

bench-compile: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.compile_time $(BENCH_ARGS)

bench-start: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.start_time $(BENCH_ARGS)

bench-gpu: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.gpu_time $(BENCH_ARGS)

bench-ufuncs: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.ufuncs

bench-launches: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.launches $(BENCH_ARGS)

bench-transfers: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.transfers $(BENCH_ARGS)

bench-cpu: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.cpu_target $(BENCH_ARGS)

# Draws the tables of docs/performance.md.
charts: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.charts

bench-linearity: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.linearity $(BENCH_ARGS)

# It starts its cluster as the tests do.
bench-cluster: $(VENV)/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m benchmarks.cluster $(BENCH_ARGS)

# Rebuilds the playground's bundle, which is committed. Only this needs Node.
playground:
	cd playground && npm ci && npm run build

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix --exit-zero --silent .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ptxd needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-bench: $(VENV)/.installed-dev
	$(INSTALL) --editable '.[bench]'
	touch $@
