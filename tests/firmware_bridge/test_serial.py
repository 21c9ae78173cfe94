"""pyserial on a real pty."""

import errno
import os
import time

import pytest

from firmware_bridge import Board, BoardError, SerialTransport, serial_port
from firmware_bridge.emulators.pty import Pty

EVERY_BYTE = bytes(range(256))


@pytest.fixture
def pty():
    with Pty() as pty:
        yield pty


def gather(end, count):
    """The kernel hands a pty's bytes over a little after they are written."""
    data, deadline = b"", time.monotonic() + 5
    while len(data) < count and time.monotonic() < deadline:
        data += end.read()
        time.sleep(0.001)
    return data


def serving(bench, pty):
    def wait_until(deadline):
        time.sleep(0.002)
        bench.pins.write(pty.read())
        bench.wait_until(deadline)
        pty.write(bench.pins.read())
        time.sleep(0.002)

    return wait_until


def test_every_byte_passes_unchanged_as_clients_come_and_go(pty):
    for _ in range(3):
        assert pty.read() == b""
        pty.write(b"to nobody")
        client = SerialTransport(pty.path, 115200)
        pty.write(EVERY_BYTE)
        client.write(EVERY_BYTE)
        assert gather(client, 256) == EVERY_BYTE
        assert gather(pty, 256) == EVERY_BYTE
        assert client.read() == b""
        client.close()


def test_a_client_that_never_reads_blocks_nothing_and_can_catch_up(pty):
    client = SerialTransport(pty.path)
    for _ in range(2000):
        pty.write(b"x" * 1000)
    assert len(gather(client, 4096)) >= 4096
    while client.read():
        time.sleep(0.05)
    pty.write(b"new")
    assert gather(client, 3) == b"new"
    client.close()


def test_a_board_that_never_reads_is_an_error_and_not_a_hang(pty):
    client = SerialTransport(pty.path)
    with pytest.raises(OSError, match="stopped taking bytes"):
        list(map(client.write, [b"x" * 1000] * 2000))
    client.close()


def test_the_firmware_is_driven_through_pyserial_by_one_host_after_another(pty, bench, config):
    wait_until = serving(bench, pty)
    for speed in (700, -350):
        with Board(serial_port(pty.path), config, bench.now, wait_until) as board:
            start = board.poll().left
            for _ in range(50):
                board.drive(speed, 0, 1600)
                wait_until(bench.now() + 0.02)
            travel = (board.poll().left - start + 2**31) % 2**32 - 2**31
            assert travel == pytest.approx(speed * (1 - 0.06), rel=0.1)
            assert board.telemetry.neck_us == 1600
        bench.pins.write(gather(pty, 1))
        assert bench.pins.duty == (0, 0)
        wait_until(bench.now() + 0.5)


def test_an_unplugged_port_is_a_lost_link(bench, config):
    with Pty() as pty:
        board = Board(serial_port(pty.path), config, bench.now, serving(bench, pty)).__enter__()
    with pytest.raises(BoardError, match="lost"):
        board.poll()
    board.close()


def test_a_port_that_cannot_be_opened_says_why(pty, tmp_path, monkeypatch):
    with pytest.raises(OSError, match="does not exist"):
        SerialTransport(str(tmp_path / "missing"))

    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="not a serial port"):
        SerialTransport(str(tmp_path / "file"))

    holder = SerialTransport(pty.path)
    with pytest.raises(OSError, match="another program"):
        SerialTransport(pty.path)
    holder.close()

    def deny(*_):
        # Permission bits would not stop a test that runs as root.
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", deny)
        with pytest.raises(OSError, match="dialout"):
            SerialTransport(pty.path)
