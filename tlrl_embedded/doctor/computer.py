"""Checks of the computer alone."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np

from firmware_bridge.discovery import only_board
from firmware_bridge.transport import usb_ports
from tlrl_embedded._version import __version__
from tlrl_embedded.control import loop
from tlrl_embedded.control.real_time import PRIORITY, RealTime
from tlrl_embedded.doctor.finding import Finding, failed, ok, warning
from tlrl_embedded.model.profile import Profile


def versions() -> Finding:
    found = (
        f"tlrl-embedded {__version__}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, OpenCV {cv2.__version__}"
    )
    if len(opencvs := _installed_opencvs()) > 1:
        clash = f"{found}; {' and '.join(opencvs)} overwrite each other"
        return warning("versions", clash, "Uninstall them all, then install one again.")
    if str(loop.__file__).endswith(".py"):
        slow = f"{found}; the control loop is not compiled, so it is slow"
        return warning("versions", slow, "Install the package again with pip.")
    return ok("versions", found)


def permissions(profile: Profile) -> Finding:
    devices = {path: group for path, group in _devices(profile).items() if path.exists()}
    barred = {path: group for path, group in devices.items() if not os.access(path, os.R_OK | os.W_OK)}
    if barred:
        return failed(
            "permissions",
            f"you may not use {' or '.join(map(str, barred))}",
            f"Run `sudo usermod -aG {','.join(barred.values())} $USER`, then log in again.",
        )
    if not devices:
        return Finding("permissions", "skipped", "found no device to ask about")
    return ok("permissions", f"you may use {' and '.join(map(str, devices))}")


def real_time() -> Finding:
    clock = RealTime()
    with clock.ticking():
        refused = [right.replace("_", " ") for right, granted in clock.granted.items() if not granted]
    if refused:
        return warning(
            "real time",
            f"no {' and no '.join(refused)}, so other programs can delay a tick",
            f"Run `printf '%s - rtprio {PRIORITY}\\n%s - memlock unlimited\\n' $USER $USER "
            "| sudo tee /etc/security/limits.d/tlrl.conf`, then log in again.",
        )
    return ok("real time", "priority and locked memory are granted")


def _installed_opencvs() -> list[str]:
    names = {str(package.name) for package in metadata.distributions()}
    return sorted(name for name in names if name.startswith("opencv") and "python" in name)


def _devices(profile: Profile) -> dict[Path, str]:
    """The device files that the profile names, each with the group that may use it."""
    devices = {}
    port, source = profile.board.port, str(profile.camera.source)
    if not profile.board.robot:
        # The check of the port tells why none was found.
        with suppress(OSError):
            devices[Path(only_board(usb_ports()) if port == "auto" else port)] = "dialout"
    ours = profile.camera.present and not profile.camera.own_eye
    if ours and (source.isdecimal() or source.startswith("/dev/")):
        devices[Path(f"/dev/video{source}" if source.isdecimal() else source)] = "video"
    return devices
