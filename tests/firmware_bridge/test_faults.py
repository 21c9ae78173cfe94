"""The fault injector does what it says, measured on the real firmware's telemetry."""

import math

import pytest

from firmware_bridge import messages
from firmware_bridge.emulators.faults import Faults, FaultyLink
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame
from firmware_bridge.messages import Description
from firmware_bridge.session import Session

HELLO = frame(messages.hello())


def make_link(**faults):
    return FaultyLink(VirtualBoard(), Faults(**faults))


def listen(board, seconds):
    data = b""
    for _ in range(round(seconds * 10)):
        board.advance(100_000)
        data += board.read()
    return data


def descriptions(data):
    return sum(isinstance(reply, Description) for reply in Session().receive(data))


def test_without_faults_the_bytes_are_the_boards_own():
    assert listen(make_link(), 1) == listen(VirtualBoard(), 1)


@pytest.mark.parametrize(("fault", "count"), [("loss", "lost"), ("corruption", "corrupted")])
def test_a_share_of_frames_is_damaged_and_counted(fault, count):
    link = make_link(**{fault: 0.2})
    missing = 2000 - len(Session().receive(listen(link, 20)))
    assert missing == getattr(link.counts, count) == pytest.approx(400, abs=60)


def test_a_frame_that_comes_byte_by_byte_runs_one_risk_each_way():
    link = make_link(loss=0.3)
    answered = 0
    for _ in range(1000):
        for byte in HELLO:
            link.write(bytes([byte]))
        answered += descriptions(link.read())
    assert answered == pytest.approx(1000 * 0.7**2, abs=50)


def test_a_delay_applies_each_way():
    link = make_link(delay=0.0123)
    link.write(HELLO)
    link.advance(24_599)
    assert descriptions(link.read()) == 0
    link.advance(1)
    assert descriptions(link.read()) == 1


def test_a_reboot_prints_junk_and_is_deaf_until_it_has_booted():
    link = make_link()
    link.reboot()
    link.write(HELLO)
    junk = listen(link, 1.3)
    assert junk
    assert Session().receive(junk) == []
    assert descriptions(listen(link, 1)) == 0
    link.write(HELLO)
    assert descriptions(link.read()) == 1


def test_an_unplug_kills_the_handle_for_good_and_refuses_new_ones_for_a_time():
    link = make_link()
    old = link.connect()
    link.unplug(1)
    link.advance(999_999)
    with pytest.raises(OSError, match="unplugged"):
        link.connect()
    link.advance(1)
    new = link.connect()
    new.write(HELLO)
    assert descriptions(new.read()) == 1
    with pytest.raises(OSError, match="unplugged"):
        old.write(HELLO)


def test_events_come_at_their_mean_rates_however_time_is_cut():
    whole, cut = (make_link(reboot_every=0.5, unplug_every=0.25) for _ in range(2))
    whole.advance(100_000_000)
    for _ in range(3125):
        cut.advance(32_000)
    assert whole.counts == cut.counts
    assert (whole.counts.reboots, whole.counts.unplugs) == pytest.approx((200, 400), rel=0.2)


@pytest.mark.parametrize(
    "bad",
    [{"loss": 1.1}, {"corruption": math.nan}, {"delay": -1}, {"reboot_every": 0}, {"unplug_every": math.inf}],
)
def test_a_senseless_fault_is_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Faults(**bad)
