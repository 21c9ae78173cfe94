"""The emulated port, through pyserial."""

import re
import runpy
import sys
import time
from pathlib import Path

import pytest

from firmware_bridge import Board, BoardError, serial_port
from firmware_bridge.emulators.faults import Faults, FaultyLink
from firmware_bridge.emulators.server import Server
from firmware_bridge.emulators.stand import Stand
from firmware_bridge.emulators.virtual_board import VirtualBoard


def test_the_path_goes_at_an_unplug_and_the_host_recovers_when_it_returns(config, tmp_path):
    link, path = FaultyLink(VirtualBoard(), Faults()), tmp_path / "by-id"
    stand = Stand(link, config)

    def wait_until(deadline):
        time.sleep(0.001)
        stand.wait_until(deadline)
        server.exchange()

    with (
        Server(link, path) as server,
        Board(serial_port(server.path), config, stand.now, wait_until) as board,
    ):
        first = path.readlink()
        link.unplug(1)
        board.wait(0.01)
        assert not path.is_symlink()
        board.wait(1)
        assert path.readlink() != first
        with pytest.raises(BoardError, match="lost"):
            board.poll()
        board.recover()
        for _ in range(10):
            board.drive(700, 700, 1500)
            board.wait(0.02)
        assert min(link.duty) > 0
    assert not path.is_symlink()


def test_a_file_at_the_path_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(OSError, match="exists"), Server(VirtualBoard(), tmp_path / "notes"):
        pass
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_example_drives_a_board_served_in_real_time(served_port, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", served_port])
    runpy.run_path(Path(__file__).parents[2] / "examples/drive_board.py")
    assert int(re.match(r"ticks: (\d+)", capsys.readouterr().out)[1]) > 500
