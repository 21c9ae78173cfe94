"""Ports that are held, taken, slow or pulled out: real ptys, and a made-up /proc for system services."""

import errno
import fcntl
import os
import subprocess
import termios
from contextlib import closing
from pathlib import Path

import pytest
import serial
from serial.tools import list_ports

from firmware_bridge import SerialTransport, diagnosis, serial_port
from firmware_bridge.emulators.pty import Pty

NOBODY = 65534


@pytest.fixture
def pty():
    with Pty() as pty:
        yield pty


@pytest.fixture
def run_service(tmp_path, monkeypatch):
    def run(name):
        (tmp_path / "7").mkdir()
        (tmp_path / "7/comm").write_text(f"{name}\n")

    monkeypatch.setattr(diagnosis, "PROCESSES", tmp_path)
    return run


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def plain_open_works(path):
    """Tried as an ordinary user, since the kernel lets root through."""
    Path(path).chmod(0o666)
    user = NOBODY if os.getuid() == 0 else None
    return subprocess.run(["sh", "-c", ': < "$0"', path], user=user, capture_output=True).returncode == 0


@pytest.mark.parametrize("locks", [True, False])
def test_the_program_that_holds_the_port_is_named_whether_or_not_it_locks(pty, locks):
    port = os.open(pty.path, os.O_RDWR | os.O_NOCTTY)
    if locks:
        fcntl.flock(port, fcntl.LOCK_EX)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[port]) as holder:
        os.close(port)
        with pytest.raises(OSError, match=rf"cat \(process {holder.pid}\) holds it"):
            SerialTransport(pty.path)
    SerialTransport(pty.path).close()


def test_a_plain_second_open_fails_until_the_port_is_closed(pty):
    with closing(SerialTransport(pty.path)):
        assert not plain_open_works(pty.path)
    assert plain_open_works(pty.path)


def test_a_killed_client_does_not_leave_an_emulated_port_locked(pty):
    port = os.open(pty.path, os.O_RDWR | os.O_NOCTTY)
    fcntl.ioctl(port, termios.TIOCEXCL)
    os.close(port)
    pty.read()
    assert plain_open_works(pty.path)


def test_modem_manager_is_blamed_for_a_busy_port_only_if_it_runs(pty, run_service, monkeypatch):
    def busy(*_, **__):
        raise serial.SerialException(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(serial, "Serial", busy)
    with pytest.raises(OSError, match="another program holds it"):
        SerialTransport(pty.path)
    run_service("ModemManager")
    with pytest.raises(OSError, match=r"ModemManager .* cp \S+/99-tlrl.rules /etc/udev/rules.d"):
        SerialTransport(pty.path)


@pytest.mark.parametrize("auto", [True, False])
def test_brltty_is_blamed_for_a_missing_port_only_if_it_runs(run_service, tmp_path, monkeypatch, auto):
    monkeypatch.setattr(list_ports, "comports", list)
    connect = serial_port("auto" if auto else str(tmp_path / "ttyUSB0"))
    with pytest.raises(OSError, match="Plug") as caught:
        connect()
    assert "apt remove" not in str(caught.value)
    run_service("brltty")
    with pytest.raises(OSError, match="apt remove brltty"):
        connect()


def test_low_latency_is_asked_for(pty, monkeypatch):
    asked = []
    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", lambda _, on: asked.append(on))
    SerialTransport(pty.path).close()
    assert asked == [True]


def test_a_stalled_port_that_is_unplugged_closes_despite_termios_errors():
    before = open_files()
    with Pty() as pty:
        client = SerialTransport(pty.path)
        with pytest.raises(OSError, match="stopped taking bytes"):
            client.write(b"x" * 1_000_000)
    with pytest.raises(termios.error):
        client._serial.reset_output_buffer()
    client.close()
    assert open_files() == before


def test_an_unplug_while_opening_is_an_oserror(pty, monkeypatch):
    def unplugged(*_):
        raise termios.error(errno.EIO, "Input/output error")

    monkeypatch.setattr(termios, "tcflush", unplugged)
    with pytest.raises(OSError, match=r"cannot open .*Input/output error"):
        SerialTransport(pty.path)
