"""Builds the Arduino sketch and uploads it, with arduino-cli or else Debian's arduino-builder and avrdude."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from firmware_bridge.discovery import MEGA_IDS, UNO_AND_NANO_IDS, only_board
from firmware_bridge.transport import SerialTransport, usb_ports

SKETCH = Path(__file__).parent / "firmware"
DEBIAN_HARDWARE = Path("/usr/share/arduino/hardware")
DEBIAN_PACKAGES = "gcc-avr avr-libc arduino-core-avr arduino-builder"
TOOL_SECONDS = 300
CHIP, NEWER_CHIP = "atmega328p", "atmega328pb"
"""Some Nanos have the newer. It runs the same image, but has a signature of its own."""


@dataclass(frozen=True)
class Model:
    """A board, as the Arduino core's boards.txt describes it."""

    fqbn: str
    upload_baud: int


MODELS = {
    "uno": Model("arduino:avr:uno", 115200),
    "nano": Model("arduino:avr:nano:cpu=atmega328", 115200),
    "nano-old": Model("arduino:avr:nano:cpu=atmega328old", 57600),
}


def can_build() -> bool:
    return bool(shutil.which("arduino-cli")) or (
        all(map(shutil.which, ["arduino-builder", "avr-gcc"])) and (DEBIAN_HARDWARE / "arduino/avr").is_dir()
    )


def build(board: str = "uno") -> Path:
    """The image's .hex file, which has its .elf beside it. Raises OSError if it cannot be built."""
    fqbn = _model(board).fqbn
    if not can_build():
        raise OSError(
            f"building the firmware needs arduino-cli, or `sudo apt install {DEBIAN_PACKAGES} avrdude`"
        )
    cli = shutil.which("arduino-cli")

    def make(folder: Path) -> None:
        if cli:
            advice = "If the core is missing, run `arduino-cli core install arduino:avr`"
            run_tool([cli, "compile", "--fqbn", fqbn, "--build-path", folder, SKETCH], advice)
            return
        # Debian's core takes DECIMAL_DIG from a float.h that defines it for C only.
        fix = "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"
        places: list[str | Path] = ["-hardware", DEBIAN_HARDWARE, "-hardware", "/usr/share/arduino-builder"]
        places += ["-tools", "/usr/bin", "-build-path", folder]
        run_tool(
            ["arduino-builder", "-compile", "-fqbn", fqbn, "-prefs", fix, *places, SKETCH / "firmware.ino"],
            f"It needs `sudo apt install {DEBIAN_PACKAGES}`",
        )

    sources = [path for path in SKETCH.rglob("*") if path.suffix in {".ino", ".cpp", ".c", ".h"}]
    return cached(f"{board}-{'cli' if cli else 'builder'}", sources, make) / "firmware.ino.hex"


def upload(image: Path, board: str, port: str = "auto") -> str:
    """Write the image through the bootloader and read it back. Returns the port, or raises OSError."""
    model = _model(board)
    port = _port_to_flash(port)
    # This names the cause if the port is missing, forbidden or in use by a running robot.
    SerialTransport(port).close()
    try:
        advice = "Check the port and the kind of board: many Nanos are a nano-old"
        run_tool(_upload_command(image, model, port, CHIP), advice)
    except OSError as error:
        if "expected signature" not in str(error).lower():
            raise
        advice = (
            "The firmware needs an ATmega328P or an ATmega328PB; for the PB, arduino-cli must be up to date"
        )
        run_tool(_upload_command(image, model, port, NEWER_CHIP), advice)
    return port


def _port_to_flash(port: str) -> str:
    listed = usb_ports()
    megas = [usb.device for usb in listed if usb.usb_id in MEGA_IDS]
    if port == "auto":
        port = only_board([usb for usb in listed if usb.usb_id in UNO_AND_NANO_IDS] or listed)
    if os.path.realpath(port) in megas:
        raise ValueError(
            f"{port} is an Arduino Mega, and the firmware needs an Uno or a Nano. "
            'A Mega can run ROSArduinoBridge, with board.protocol = "ros_arduino_bridge"'
        )
    return str(Path(port).absolute())


def _upload_command(image: Path, model: Model, port: str, chip: str) -> list[str | Path]:
    if shutil.which("arduino-cli"):
        # Older versions lack this option, so it is given only when needed.
        override = [] if chip == CHIP else ["--upload-property", f"build.mcu={chip}"]
        options = ["--fqbn", model.fqbn, "--port", port, *override, "--verify"]
        return ["arduino-cli", "upload", *options, "--input-file", image]
    if shutil.which("avrdude"):
        options = [f"-p{chip}", "-carduino", f"-P{port}", f"-b{model.upload_baud}"]
        return ["avrdude", "-q", *options, "-D", f"-Uflash:w:{image}:i"]
    raise OSError("uploading needs arduino-cli, or `sudo apt install avrdude`")


def cached(name: str, sources: Iterable[Path], make: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, which `make` fills once for each state of the sources."""
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "tlrl-embedded"
    folder = cache / f"{name}-{digest[:16]}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            unfinished = Path(scratch) / "build"
            unfinished.mkdir()
            make(unfinished)
            try:
                unfinished.rename(folder)
            except OSError:
                # Another process may have built the same meanwhile.
                if not folder.is_dir():
                    raise
    return folder


def run_tool(command: list[str | Path], advice: str) -> None:
    """Raises OSError, with the end of the tool's output and the advice, if it fails."""
    tool = Path(command[0]).name
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TOOL_SECONDS)
    except subprocess.TimeoutExpired:
        raise OSError(f"{tool} did not finish within {TOOL_SECONDS} s. {advice}") from None
    if done.returncode:
        said = "\n".join((done.stdout + done.stderr).strip().splitlines()[-12:])
        raise OSError(f"{tool} failed:\n{said}\n{advice}")


def _model(board: str) -> Model:
    if board not in MODELS:
        raise ValueError(f"the board must be one of {', '.join(MODELS)}, not {board!r}")
    return MODELS[board]
