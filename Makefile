# Each target sets up all that it needs in .venv.

PYTHON ?= python3
BIN := .venv/bin
SIDECARS := $(shell find tlrl_embedded -name '*.pxd')
COMPILED := $(SIDECARS) $(wildcard $(SIDECARS:.pxd=.py)) \
	$(shell find csrc firmware_bridge -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]')

.PHONY: demo test test-oldest test-arm test-installs lint build

demo: build
	$(BIN)/tlrl demo

# Many tests wait on real time, so four workers pay even on two cores.
test: build
	$(BIN)/pytest -q -n 4

# The lowest versions that pyproject.toml allows, among them the NumPy 1.x that picamera2 needs.
test-oldest: build
	rm -rf build/oldest
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target build/oldest --resolution lowest-direct \
		--requirements pyproject.toml --extra dask --extra gym
	PYTHONPATH=$(CURDIR)/build/oldest $(BIN)/pytest -q -n 2 tests/vision tests/sim tests/calibration tests/model \
		tests/tasks/test_approach_scene.py tests/tasks/test_pursuit_world.py \
		tests/cli/test_devices.py tests/cli/test_own_code.py tests/cli/test_sweep.py

test-installs: build
	.ci/installs

test-arm: build
	.ci/arm

lint: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

build: .venv/installed
	@$(MAKE) --silent .venv/built

.venv/installed: pyproject.toml setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check --editable ".[dev]"
	@touch $@ .venv/built

.venv/built: $(COMPILED)
	$(BIN)/python setup.py -q build_ext --inplace
	@touch $@
