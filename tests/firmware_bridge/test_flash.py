"""`tlrl flash`, with the real avrdude against the real bootloaders in simavr."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from firmware_bridge import flashing, messages
from firmware_bridge.emulators import avr
from firmware_bridge.emulators.pty import Pty
from firmware_bridge.frames import frame
from firmware_bridge.messages import Fault, State
from firmware_bridge.session import Session
from tlrl_embedded.cli.devices import flash

CORE = flashing.DEBIAN_HARDWARE / "arduino/avr"
P, PB = 0x0F, 0x16
"""The last byte of an ATmega328P's signature, and of an ATmega328PB's."""
LEAVE_BOOTLOADER = b"Q "
needs_tools = pytest.mark.skipif(
    not (avr.available() and shutil.which("avrdude") and CORE.exists()) and os.environ.get("CI") != "true",
    reason="needs Debian's AVR toolchain, avrdude and simavr",
)


def described(board):
    """The board's keys in boards.txt, with its menu choice applied."""
    _, _, name, *menu = flashing.MODELS[board].fqbn.split(":")
    lines = [line.split("=", 1) for line in (CORE / "boards.txt").read_text().splitlines() if "=" in line]
    prefixes = [f"{name}.", *(f"{name}.menu.{choice.replace('=', '.')}." for choice in menu)]
    return {key.removeprefix(p): value for p in prefixes for key, value in lines if key.startswith(p)}


def bootloader(board, folder, signature):
    image = CORE / "bootloaders" / described(board)["bootloader.file"]
    if "optiboot" not in image.name:
        return image
    # Debian's build of Optiboot overruns the flash by 20 bytes. Without the LED's flashes it fits.
    flags = "-Os -mmcu=atmega328p -DF_CPU=16000000L -DBAUD_RATE=115200 -DLED_START_FLASHES=0 -nostartfiles"
    flags += " -fno-inline-small-functions -fno-split-wide-types -nostdlib"
    link = "-Wl,--relax,--section-start=.text=0x7e00"
    source = image.with_name("optiboot.c").read_text()
    (folder / "boot.c").write_text(source.replace("putch(SIGNATURE_2)", f"putch({signature})"))
    compile_ = ["avr-gcc", *flags.split(), link, f"-I{image.parent}", "boot.c", "-o", "boot.elf"]
    for command in compile_, ["avr-objcopy", "-j.text", "-Oihex", "boot.elf", "boot.hex"]:
        subprocess.run(command, cwd=folder, check=True)
    return folder / "boot.hex"


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """Makes a tool the only one on the PATH; returns a function that gives its last arguments."""

    def install(name, script=""):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\n{script}')
        (tmp_path / name).chmod(0o755)
        return lambda: (tmp_path / "arguments").read_text().split()

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return install


@needs_tools
@pytest.mark.parametrize("board", flashing.MODELS)
def test_avrdude_is_told_what_boards_txt_says(fake_tool, board):
    arguments, keys = fake_tool("avrdude"), described(board)
    with Pty() as pty:
        flashing.upload(Path("/image.hex"), board, pty.path)
    expected = f"-p{keys['build.mcu']} -c{keys['upload.protocol']} -P{pty.path} -b{keys['upload.speed']}"
    assert arguments() == ["-q", *expected.split(), "-D", "-Uflash:w:/image.hex:i"]


@needs_tools
@pytest.mark.parametrize(("board", "signature"), [("uno", P), ("nano-old", P), ("nano", PB)])
def test_a_blank_board_is_flashed_and_a_stop_outlasts_its_bootloader(board, signature, tmp_path):
    pins = avr.AvrBoard(board, image=bootloader(board, tmp_path, signature))
    flashing.build(board)
    with Pty() as pty, ThreadPoolExecutor() as pool:
        flashed = pool.submit(CliRunner().invoke, flash, ["--board", board, "--port", pty.path])
        # The chip runs only while it has a request to answer, so a busy machine cannot time it out.
        pins.advance(450_000)
        while not flashed.done():
            if request := pty.read():
                pins.write(request)
                pins.advance(200 * len(request) + 10_000)
                while reply := pins.read():
                    pty.write(reply)
                    pins.advance(1000)
                if request == LEAVE_BOOTLOADER:  # The next to open a real port would reset the chip.
                    pins.reboot()
                    pins.advance(50_000)
            else:
                time.sleep(0.0002)
    assert flashed.result().exit_code == 0, flashed.result().exception

    def after_a_reset():
        pins.reboot()
        pins.advance(2_500_000)
        pins.read()
        pins.write(frame(messages.hello()))
        pins.advance(30_000)
        return Session().receive(pins.read())

    replies = after_a_reset()
    assert replies[-1].state is State.UNCONFIGURED
    assert "1.1.0" in [getattr(reply, "firmware", None) for reply in replies]
    pins.set_stop_pin(True)
    pins.advance(5000)
    pins.set_stop_pin(False)
    assert after_a_reset()[-1].fault is Fault.STOP_PIN


@needs_tools
def test_build_only_prints_the_image():
    printed = CliRunner().invoke(flash, ["--build-only"]).output
    assert Path(printed.strip()).read_text().endswith(":00000001FF\n")


def test_arduino_cli_is_used_if_it_is_there(fake_tool):
    arguments = fake_tool("arduino-cli")
    image = flashing.build("nano-old")
    assert arguments()[:3] == ["compile", "--fqbn", "arduino:avr:nano:cpu=atmega328old"]
    with Pty() as pty:
        flashing.upload(image, "uno", pty.path)
    assert " ".join(arguments()) == (
        f"upload --fqbn arduino:avr:uno --port {pty.path} --verify --input-file {image}"
    )


def test_arduino_cli_is_told_of_the_newer_chip_only_after_a_wrong_signature(fake_tool):
    refusal = "echo avrdude: Expected signature for ATmega328P is 1E 95 0F; exit 1"
    arguments = fake_tool("arduino-cli", f'case "$*" in *328pb*) ;; *) {refusal};; esac')
    with Pty() as pty:
        flashing.upload(Path("image.hex"), "nano", pty.path)
        assert "--upload-property build.mcu=atmega328pb" in " ".join(arguments())
        fake_tool("arduino-cli", "echo not in sync; exit 1")
        with pytest.raises(OSError, match="nano-old"):
            flashing.upload(Path("image.hex"), "nano", pty.path)
    assert "--upload-property" not in arguments()


def test_a_failed_build_is_explained_and_not_cached(fake_tool, tmp_path):
    fake_tool("arduino-cli", "echo platform not installed >&2; exit 1")
    with pytest.raises(OSError, match=r"platform not installed\n.*core install arduino:avr"):
        flashing.build()
    assert not list((tmp_path / "cache/tlrl-embedded").iterdir())


def test_missing_tools_ports_and_boards_are_named(fake_tool, tmp_path):
    with pytest.raises(OSError, match=r"apt install gcc-avr"):
        flashing.build()
    with pytest.raises(ValueError, match="uno, nano, nano-old"):
        flashing.build("mega")
    with pytest.raises(OSError, match="absent"):
        flashing.upload(Path("image.hex"), "uno", str(tmp_path / "absent"))
