"""Fixtures that give a test a connected Board. See docs/bridge.md.

pytest loads this in every run, so nothing else is imported until a fixture is used.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from firmware_bridge import Board, Config
    from firmware_bridge.emulators.faults import Faults
    from firmware_bridge.emulators.stand import Stand

EMULATED = ("virtual", "avr")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--tlrl-board",
        default="virtual",
        metavar="WHERE",
        help="what the tlrl_board fixture connects to: virtual (the default), avr, auto or a serial port",
    )


@pytest.fixture
def tlrl_config() -> Config:
    """The board's settings. Override it to describe your robot."""
    from firmware_bridge import Config

    return Config(top_speed=2450, dead_band=1200, lag_ms=60, max_speed=1750)


@pytest.fixture
def tlrl_faults() -> Faults:
    """What goes wrong on an emulated board's link: nothing, unless you override it."""
    from firmware_bridge.emulators.faults import Faults

    return Faults()


@pytest.fixture
def tlrl_stand(pytestconfig: pytest.Config, tlrl_config: Config, tlrl_faults: Faults) -> Iterator[Stand]:
    """The emulated board's pins and sensors. A test that uses it is skipped on a real port."""
    from firmware_bridge.emulators.faults import FaultyLink
    from firmware_bridge.emulators.stand import Stand
    from firmware_bridge.emulators.virtual_board import VirtualBoard

    where = pytestconfig.getoption("tlrl_board")
    if where not in EMULATED:
        pytest.skip(f"needs an emulated board, and {where} is a real one")
    if where == "avr":
        from firmware_bridge.emulators.avr import AvrBoard

        link = FaultyLink(AvrBoard(), tlrl_faults)
    else:
        link = FaultyLink(VirtualBoard(), tlrl_faults)
    with closing(link):
        yield Stand(link, tlrl_config)


@pytest.fixture
def tlrl_board(request: pytest.FixtureRequest, tlrl_config: Config) -> Iterator[Board]:
    """A connected, disarmed Board, which is stopped after the test. Pass time with its `wait`."""
    from firmware_bridge import Board, serial_port

    where = request.config.getoption("tlrl_board")
    if where in EMULATED:
        stand = request.getfixturevalue("tlrl_stand")
        board = Board(stand.pins.connect, tlrl_config, stand.now, stand.wait_until)
    else:
        board = Board(serial_port(where), tlrl_config)
    with board:
        yield board
