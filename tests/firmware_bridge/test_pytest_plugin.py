"""A user's own tests, run by a pytest of their own."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from firmware_bridge.emulators import avr

ROOT = Path(__file__).parents[2]
USERS_TESTS = """
import pytest
from firmware_bridge import BoardError

def test_forward(tlrl_board):
    for _ in range(25):
        tlrl_board.drive(700, 700, 1500)
        tlrl_board.wait(0.02)
    assert min(tlrl_board.travel) > 200

def test_stop(tlrl_board, tlrl_stand):
    tlrl_stand.pins.set_stop_pin(True)
    tlrl_board.wait(0.05)
    with pytest.raises(BoardError, match="stop pin"):
        tlrl_board.poll()
"""


@pytest.fixture
def run(tmp_path):
    (plugin,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][
        "pytest11"
    ].values()

    def run(tests, *options):
        (tmp_path / "test_mine.py").write_text(tests)
        command = [sys.executable, "-m", "pytest", "-q", "-p", plugin, *options]
        environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def test_the_default_is_the_virtual_board(run):
    assert "2 passed" in run(USERS_TESTS)


def test_the_same_tests_run_on_the_avr_image(run):
    if not avr.available():
        pytest.skip("needs simavr and the AVR compiler")
    assert "2 passed" in run(USERS_TESTS, "--tlrl-board=avr")


def test_on_a_port_those_that_need_pins_are_skipped(run, served_port):
    assert "1 passed, 1 skipped" in run(USERS_TESTS, f"--tlrl-board={served_port}")


def test_a_run_that_uses_no_fixture_imports_only_the_plugin(run):
    tests = """
import sys

def test_modules():
    ours = {name for name in sys.modules if name.startswith(("firmware_bridge", "tlrl", "serial", "cobs"))}
    assert ours == {"firmware_bridge", "firmware_bridge.pytest_plugin"}
"""
    assert "1 passed" in run(tests)
