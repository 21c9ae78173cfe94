"""Board against the real firmware through reboots, unplugs and stops, and what it says of the link."""

from dataclasses import replace

import pytest

from firmware_bridge import Board, BoardError, State
from firmware_bridge.board import RECOVERY_SECONDS
from firmware_bridge.emulators.faults import Faults, FaultyLink
from firmware_bridge.emulators.stand import Stand
from firmware_bridge.emulators.virtual_board import VirtualBoard


class ForgetfulBoard(VirtualBoard):
    """Loses power when it reboots, and so its latched stop."""

    def reboot(self):
        self.__init__(session=9)


@pytest.fixture
def rig(config):
    def rig(pins=None, motors=config, **faults):
        link = FaultyLink(pins or VirtualBoard(), Faults(**faults))
        stand = Stand(link, motors)
        stand.step_us = 5000
        return Board(link.connect, config, stand.now, stand.wait_until).__enter__(), link, stand

    return rig


def drive(board, seconds, tick=0.02):
    for _ in range(round(seconds / tick)):
        board.drive(700, -700, 1500)
        board.wait(tick)


def press(board, link, seconds=0.1):
    link.set_stop_pin(True)
    board.wait(seconds)
    link.set_stop_pin(False)
    board.wait(0.15)


MISHAPS = {
    "rebooted": lambda board, link: link.reboot(),
    "lost": lambda board, link: link.unplug(3),
    "command timeout": lambda board, link: board.wait(0.3),
}


@pytest.mark.parametrize("cause", MISHAPS)
def test_only_recover_ends_a_fault_and_it_leaves_the_board_disarmed(rig, cause):
    board, link, _ = rig()
    drive(board, 1)
    before = board.travel
    MISHAPS[cause](board, link)
    with pytest.raises(BoardError, match=cause) as caught:
        drive(board, 3)
    assert caught.value.recoverable
    board.wait(0.5)
    with pytest.raises(BoardError, match=cause):
        drive(board, 1)

    board.recover()
    board.wait(0.5)
    assert (board.poll().state, link.duty) == (State.DISARMED, (0, 0))
    # The wheels run on for at most the timeout and their lag.
    assert before[0] > 500
    assert 0 <= board.travel[0] - before[0] <= 700 * 0.3
    drive(board, 0.2)
    assert link.duty[0] > 0
    assert (board.statistics()["reconnects"], board.statistics()["reboots"]) == (1, cause == "rebooted")


def test_travel_made_while_unplugged_is_counted(rig):
    board, link, _ = rig()
    drive(board, 0.5)
    link.unplug(1)
    board.recover()
    assert board.travel[0] == board.telemetry.left > 400


def test_recovery_closes_a_dead_handle_first_and_keeps_a_live_one(config):
    link = FaultyLink(VirtualBoard(), Faults())
    stand, handles = Stand(link, config), []

    def connect():
        assert all(handle._closed for handle in handles)
        handles.append(link.connect())
        return handles[-1]

    with Board(connect, config, stand.now, stand.wait_until) as board:
        link.reboot()
        board.recover()
        assert len(handles) == 1
        link.unplug(1)
        board.recover()
        assert len(handles) == 2
    with pytest.raises(BoardError, match="closed"):
        board.recover()


def test_recovery_gives_up_in_bounded_time_and_can_be_tried_again(rig):
    board, link, stand = rig()
    link.unplug(RECOVERY_SECONDS + 1)
    with pytest.raises(BoardError, match="unplugged"):
        board.recover()
    assert stand.now() == pytest.approx(RECOVERY_SECONDS, abs=0.2)
    with pytest.raises(BoardError):
        drive(board, 0.1)
    board.recover()
    assert board.poll().state is State.DISARMED


def test_a_board_that_falls_silent_is_a_lost_link(rig):
    board, link, _ = rig()
    link._booted_at = 10**9
    with pytest.raises(BoardError, match="sent nothing") as caught:
        drive(board, 3)
    assert caught.value.recoverable


@pytest.mark.parametrize(
    "story",
    [
        "press poll reboot",
        "press poll unplug",
        "press reboot",
        "stall poll press",
        "stall poll press reboot",
        "unplug poll press",
    ],
)
def test_no_later_mishap_launders_a_stop_even_if_the_board_forgets_it(rig, story):
    board, link, _ = rig(ForgetfulBoard())
    drive(board, 0.2)
    for event in story.split():
        if event == "poll":
            with pytest.raises(BoardError):
                board.poll()
        elif event == "press":
            press(board, link)
        else:
            MISHAPS[{"reboot": "rebooted", "unplug": "lost", "stall": "command timeout"}[event]](board, link)
    board.wait(4)
    for attempt in (board.recover, board.recover, lambda: drive(board, 0.1)):
        with pytest.raises(BoardError, match="stop pin") as caught:
            attempt()
        assert not caught.value.recoverable
    assert link.duty == (0, 0)


def test_a_stop_unseen_by_the_host_outlasts_a_reboot_and_a_new_host_until_a_person_clears_it(rig, config):
    board, link, stand = rig()
    link.unplug(1)
    press(board, link)
    link.reboot()
    with pytest.raises(BoardError, match="stop pin"):
        board.recover()
    with (
        pytest.raises(BoardError, match="stop pin"),
        Board(link.connect, config, stand.now, stand.wait_until),
    ):
        pass
    press(board, link, 1.2)
    with Board(link.connect, config, stand.now, stand.wait_until) as heir:
        drive(heir, 0.1)
        assert link.duty[0] > 0


def test_a_runaway_wheel_is_named_and_not_recovered(rig, config):
    board, _, _ = rig(motors=replace(config, right_encoder_reversed=True))
    with pytest.raises(BoardError, match="runaway right wheel"):
        drive(board, 3)
    with pytest.raises(BoardError, match="runaway") as caught:
        board.recover()
    assert not caught.value.recoverable


def test_a_bridge_stuck_at_full_power_is_named_with_its_fix_and_not_recovered(rig):
    class JumpersOn(VirtualBoard):
        @property
        def duty(self):
            return tuple((duty > 0) - (duty < 0) for duty in super().duty)

    board, link, _ = rig(JumpersOn())
    with pytest.raises(BoardError, match=r"motor bridge.*enable jumpers"):
        drive(board, 2)
    assert link.duty == (0, 0)
    with pytest.raises(BoardError, match="motor bridge") as caught:
        board.recover()
    assert not caught.value.recoverable


def test_a_hundred_random_mishaps_on_a_bad_line_are_all_recovered(rig):
    board, link, _ = rig(loss=0.05, corruption=0.05, delay=0.004, reboot_every=8, unplug_every=6, seed=1)
    while link.counts.reboots + link.counts.unplugs < 100:
        with pytest.raises(BoardError):
            drive(board, 1000)
        before = board.travel
        board.recover()
        assert (board.telemetry.state, link.duty) == (State.DISARMED, (0, 0))
        assert 0 <= board.travel[0] - before[0] <= 700 * 0.4


@pytest.mark.parametrize("tick", [0.01, 1 / 30])
def test_statistics_match_what_the_line_did(rig, tick):
    board, link, stand = rig(delay=0.007)
    stand.step_us = 1000
    start = board.statistics()
    drive(board, 2, tick)
    clean = board.statistics()
    assert (clean["crc_errors"], clean["lost_telemetry"]) == (0, 0)
    assert clean["frames_received"] - start["frames_received"] == pytest.approx(200, abs=4)
    assert 14 <= clean["round_trip_min_ms"] <= clean["round_trip_p50_ms"] <= clean["round_trip_p99_ms"] <= 25

    link._to_host._faults = Faults(loss=0.1, corruption=0.1, delay=0.007)
    drive(board, 10, tick)
    bad = board.statistics()
    assert bad["lost_telemetry"] == pytest.approx(link.counts.lost + link.counts.corrupted, abs=3)
    # A flip that makes a zero splits the frame in two.
    assert bad["crc_errors"] == pytest.approx(link.counts.corrupted, rel=0.15)

    link.reboot()
    with pytest.raises(BoardError, match="rebooted"):
        drive(board, 3, tick)
    assert board.statistics()["lost_telemetry"] == pytest.approx(bad["lost_telemetry"], abs=2)


def test_a_backlog_is_drained_in_one_poll_and_its_overflow_counted(rig):
    board, _, stand = rig()
    board.wait(0.01)
    start = board.statistics()["frames_received"]
    board.wait(60)
    for _ in range(2):
        board.poll()
        board.wait(0.01)
    assert stand.now() - board.sampled_at < 0.025
    after = board.statistics()
    assert after["frames_received"] - start + after["lost_telemetry"] == pytest.approx(6002, abs=2)
