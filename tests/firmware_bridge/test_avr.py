"""What only the shipped image can show: its size, its line rate, its pins and its watchdog."""

import os
import subprocess
from dataclasses import replace

import pytest

from firmware_bridge import flashing, messages
from firmware_bridge.emulators import avr
from firmware_bridge.frames import frame
from firmware_bridge.messages import State
from firmware_bridge.session import Session

pytestmark = pytest.mark.skipif(
    not avr.available() and os.environ.get("CI") != "true", reason="needs the AVR toolchain and simavr"
)


def driving(config, board="nano", speed=700):
    pins = avr.AvrBoard(board)
    bodies = messages.configure(0, config), messages.arm(0), messages.drive(0, speed, -speed, 2400)
    pins.write(b"".join(map(frame, bodies)))
    pins.advance(30_000)
    assert pins.duty[0] > 0.3
    return pins


def newest(pins, microseconds=30_000):
    pins.advance(microseconds)
    return Session().receive(pins.read())[-1]


@pytest.mark.parametrize("board", ["uno", "nano"])
def test_the_image_takes_at_most_60_percent_of_flash_and_of_ram_with_its_stack(config, board):
    sizes = subprocess.check_output(["avr-size", flashing.build(board).with_suffix(".elf")], text=True)
    text, data, bss = map(int, sizes.split()[6:9])
    stack = driving(config, board).stack_bytes(data + bss)
    assert text + data <= 0.6 * 30720
    assert 50 < stack <= 0.6 * 2048 - data - bss


@pytest.mark.parametrize(("board", "channels"), [("uno", 5), ("nano", 7)])
def test_every_analog_input_reaches_its_channel(board, channels):
    pins, counts = avr.AvrBoard(board), [1, 1023, 307, 308, 512, 77, 1022][:channels]
    pins.set_inputs(0, 0, counts, 505)
    seen = newest(pins)
    assert (seen.analog, seen.battery) == ((*counts, 0, 0)[:7], 505)
    pins.write(frame(messages.hello()))
    pins.advance(10_000)
    assert messages.Description(seen.session, channels, "1.1.0") in Session().receive(pins.read())


def test_100_commands_and_samples_a_second_are_sustained_and_no_edge_is_lost(config):
    fine = replace(config, top_speed=32767, max_speed=32767, ramp_ms=0)
    pins, session, samples = driving(fine, speed=30_000), Session(), []
    pins.read()
    for step in range(1, 501):
        pins.write(frame(messages.drive(20 + 10 * step, 30_000, -30_000, 1500 + step)))
        pins.set_inputs(300 * step, -300 * step, [], 0)
        pins.advance(10_000)
        samples += session.receive(pins.read())
    assert len(samples) == pytest.approx(500, abs=1)
    assert {sample.state for sample in samples} == {State.ARMED}
    # Each command moved the neck a microsecond, so a lost one would leave a gap.
    assert {sample.neck_us for sample in samples} >= set(range(1600, 1990))
    last = newest(pins)
    assert (last.left, last.right) == (150_000, 2**32 - 150_000)


def test_bytes_take_their_time_on_the_line():
    pins = avr.AvrBoard()
    pins.write(b"U" * 1152 + frame(messages.hello()))
    pins.advance(100_000)
    assert messages.Description not in map(type, Session().receive(pins.read()))
    pins.advance(7000)
    assert messages.Description in map(type, Session().receive(pins.read()))
    arrivals = []
    for _ in range(100):
        pins.advance(1000)
        arrivals.append(len(pins.read()))
    assert max(arrivals) == 12


@pytest.mark.parametrize(("interrupts", "within_ms"), [(True, 35), (False, 70)])
def test_a_hung_firmware_stops_the_motors_and_comes_back_unconfigured(config, interrupts, within_ms):
    pins = driving(config)
    session = newest(pins).session
    pins.hang(interrupts)
    pins.advance(5000)
    assert pins.duty[0] > 0.3
    pins.advance(within_ms * 1000 - 5000)
    for _ in range(200):
        assert pins.duty == (0, 0)
        pins.advance(1000)
    seen = newest(pins)
    assert (seen.state, seen.session) == (State.UNCONFIGURED, session + 1)


def test_an_image_too_large_for_the_chip_is_refused(tmp_path):
    (tmp_path / "large.hex").write_text(":047FFE000102030475\n:00000001FF\n")
    with pytest.raises(OSError, match="fits"):
        avr.AvrBoard(image=tmp_path / "large.hex")


def test_missing_tools_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not avr.available()
    with pytest.raises(OSError, match=r"apt install .*gcc-avr.*libsimavr-dev"):
        avr.AvrBoard()
