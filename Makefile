# Each target sets up all that it needs in .venv.

PYTHON ?= python3
BIN := .venv/bin
SIDECARS := $(shell find tlrl_embedded -name '*.pxd')
COMPILED := $(SIDECARS) $(wildcard $(SIDECARS:.pxd=.py)) \
	$(shell find csrc firmware_bridge -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]')

.PHONY: demo test test-oldest test-arm lint build

demo: build
	$(BIN)/tlrl demo

test: build
	$(BIN)/pytest -q -n auto --maxprocesses 4

# What handles images, on the oldest OpenCV and the NumPy 1.x that picamera2 needs.
test-oldest: build
	$(BIN)/pip install --quiet --disable-pip-version-check --upgrade --target build/oldest \
		"opencv-python-headless==4.10.*" "numpy<2"
	PYTHONPATH=$(CURDIR)/build/oldest $(BIN)/pytest -q -n 2 tests/vision tests/sim tests/calibration \
		tests/cli/test_devices.py tests/cli/test_own_code.py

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
