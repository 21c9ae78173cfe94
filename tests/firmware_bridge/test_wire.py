"""The host's and the firmware's framing, each against worked frames and against the other."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge import Fault, State, Telemetry, messages
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame
from firmware_bridge.messages import Description, Verdict
from firmware_bridge.session import Session

# Made without the code under test: the CRCs by polynomial long division. Each request has the stamp 1000.
HELLO = bytes.fromhex("00 07 01012813c52f 00")
CONFIGURE = bytes.fromhex(
    "00 05 0102e803 01 06 9209b0043c 0a d606dc0584036009c8 02 50 05 e803e803"
    " 010101010101010101 03 ffff 01 01 01 05 996f66c9 00"
)
ARM = bytes.fromhex("00 05 0103e803 01 05 58dfb32c 00")
DRIVE = bytes.fromhex("00 05 0105e803 01 0b bc0244fddc051986da6f 00")
DESCRIPTION = bytes.fromhex("00 04 018101 04 070101 05 db8ebbc9 00")
VERDICT = bytes.fromhex("00 03 0182 05 ec4936f7 00")
TELEMETRY = bytes.fromhex(
    "00 05 0183f203 01 02 01 02 02 11 04030201feffffffdc05f4010101ff03 010101010101010101 01 05 0f363759 00"
)
REPLIES = [
    Description(session=1, channels=7, firmware="1.1.0"),
    Verdict(refused=0),
    Telemetry(1010, 1, State.ARMED, Fault.NONE, 0x01020304, 2**32 - 2, 1500, 500, (257, 1023, 0, 0, 0, 0, 0)),
]

quick = settings(derandomize=True, deadline=None, database=None)
cuts = pytest.mark.parametrize("size", [1, 7, 1000], ids=["byte by byte", "in pieces", "whole"])


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def damaged(data):
    """Every loss of one byte and every change of one byte, between the frame's zeros."""
    for at in range(1, len(data) - 1):
        yield data[:at] + data[at + 1 :]
        for value in set(range(256)) - {data[at]}:
            yield data[:at] + bytes([value]) + data[at + 1 :]


def armed_board():
    pins = VirtualBoard()
    pins.write(CONFIGURE + ARM)
    return pins


def test_the_host_writes_the_worked_frames(config):
    assert frame(messages.hello()) == HELLO
    assert frame(messages.configure(1000, config)) == CONFIGURE
    assert frame(messages.arm(1000)) == ARM
    assert frame(messages.drive(1000, 700, -700, 1500)) == DRIVE


@cuts
def test_the_host_reads_the_worked_frames(size):
    session = Session()
    stream = pieces(DESCRIPTION + VERDICT + TELEMETRY, size)
    assert [reply for piece in stream for reply in session.receive(piece)] == REPLIES


@cuts
def test_the_firmware_reads_and_writes_the_worked_frames(size):
    pins = VirtualBoard()
    for piece in pieces(HELLO + CONFIGURE + ARM + DRIVE, size):
        pins.write(piece)
    pins.advance(5000)
    feed_forward = 0.12 + 0.88 * 700 / 2450
    assert pins.duty == pytest.approx((feed_forward, -feed_forward), abs=1e-4)
    pins.set_inputs(0x01020304, -2, [257, 1023], 500)
    pins.advance(5000)
    assert pins.read() == DESCRIPTION + VERDICT + TELEMETRY


def test_the_firmware_ignores_a_damaged_command_and_takes_the_next():
    for data in damaged(DRIVE):
        pins = armed_board()
        pins.write(data)
        pins.advance(5000)
        assert pins.duty == (0, 0), data.hex()
        pins.write(DRIVE)
        pins.advance(5000)
        assert pins.duty[0] > 0, data.hex()


def test_the_host_ignores_damaged_telemetry_and_takes_the_next():
    session = Session()
    for data in damaged(TELEMETRY):
        assert session.receive(data + VERDICT) == [Verdict(0)], data.hex()


@pytest.mark.parametrize(
    "body",
    ["0205 e8030000 bc0244fddc05", "0105 e8030000 bc0244fddc", "0105 e8030000 bc0244fddc0500", "0177", "01"],
)
def test_the_firmware_ignores_sound_frames_that_are_no_command(body):
    pins = armed_board()
    pins.write(frame(bytes.fromhex(body)))
    pins.advance(5000)
    assert pins.duty == (0, 0)


@pytest.mark.parametrize("body", ["", "01", "0182", "01820000", "028200", "0177", "0183" + "09" * 35])
def test_the_host_ignores_sound_frames_that_are_no_message(body):
    assert Session().receive(frame(bytes.fromhex(body))) == []


def test_the_firmware_describes_itself_to_a_host_of_any_version():
    pins = VirtualBoard()
    pins.write(frame(b"\x09\x01"))
    assert pins.read() == DESCRIPTION


@quick
@given(st.binary(max_size=600) | st.integers(0, 600).map(lambda length: b"U" * length))
def test_junk_costs_neither_end_the_next_frame(junk):
    pins, session = VirtualBoard(), Session()
    pins.write(junk + HELLO)
    session.receive(junk)
    assert session.receive(pins.read()) == [Description(1, 7, "1.1.0")]


def test_endless_junk_is_not_kept():
    session = Session()
    session.receive(b"U" * 100_000)
    assert len(session._unfinished) < 100


def test_any_inputs_cross_the_wire():
    rng, pins, session = random.Random(0), VirtualBoard(), Session()
    for _ in range(500):
        left, right = rng.getrandbits(rng.randint(0, 32)), rng.getrandbits(32)
        battery, *analog = (rng.getrandbits(rng.randint(0, 16)) for _ in range(8))
        pins.set_inputs(left, right, analog, battery)
        pins.advance(10_000)
        (seen,) = session.receive(pins.read())
        assert (seen.left, seen.right, seen.battery, list(seen.analog)) == (left, right, battery, analog)


def test_a_second_of_telemetry_is_100_frames_in_under_half_of_115200_baud():
    pins = VirtualBoard()
    pins.advance(500_000)
    stream = pins.read()
    pins.advance(500_000)
    stream += pins.read()
    assert len(Session().receive(stream)) == 100
    assert len(stream) * 10 < 115200 / 2
