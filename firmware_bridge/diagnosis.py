"""Why a port cannot be had, and what to do about it. Linux's /proc says who is to blame."""

import errno
import os
from contextlib import suppress
from pathlib import Path

PROCESSES = Path("/proc")
UDEV_RULE = Path(__file__).with_name("99-tlrl.rules")

MODEM_MANAGER = (
    "ModemManager is running, and probes new ports. To keep it off the board, "
    f"run `sudo cp {UDEV_RULE} /etc/udev/rules.d/` and plug the board in again"
)
BRLTTY = (
    "brltty is running, and takes some USB serial chips for braille displays. "
    "Unless you use one, run `sudo apt remove brltty` and plug the board in again"
)


def cannot_open(port: str, code: int | None) -> OSError:
    if code is None:
        cause = "it is not a serial port"
    elif code == errno.ENOENT:
        cause = missing("it does not exist. Plug the board in, and look for its name in /dev/serial/by-id")
    elif code == errno.EACCES:
        cause = "permission denied. Run `sudo usermod -aG dialout $USER`, then log in again"
    elif code in (errno.EAGAIN, errno.EBUSY):
        cause = _busy(port, code)
    else:
        cause = os.strerror(code)
    return OSError(f"cannot open {port}: {cause}")


def missing(cause: str) -> str:
    """The message for a port that is not there, with brltty named if it may have taken it."""
    return f"{cause}. {BRLTTY}" if _running("brltty") else cause


def holders(port: str) -> list[str]:
    """The other processes that have the port open. Only root sees those of other users."""
    device = os.path.realpath(port)
    found = []
    for process in PROCESSES.glob("[0-9]*"):
        files = _open_files(process)
        serves_it = device.startswith("/dev/pts/") and any(file.endswith("/ptmx") for file in files)
        if device in files and not serves_it and int(process.name) != os.getpid():
            found.append(f"{_name(process)} (process {process.name})")
    return found


def _busy(port: str, code: int) -> str:
    names = " and ".join(holders(port))
    # ModemManager runs as root, so it is seldom seen holding the port.
    if "ModemManager" in names or (not names and code == errno.EBUSY and _running("ModemManager")):
        return f"it is busy. {MODEM_MANAGER}"
    return f"{names or 'another program'} holds it. Close that first"


def _running(name: str) -> bool:
    return name in map(_name, PROCESSES.glob("[0-9]*"))


def _name(process: Path) -> str:
    try:
        return (process / "comm").read_text(errors="replace").strip()
    except OSError:
        return "a program"


def _open_files(process: Path) -> set[str]:
    files = set()
    with suppress(OSError):
        for descriptor in (process / "fd").iterdir():
            with suppress(OSError):
                files.add(str(descriptor.readlink()))
    return files
