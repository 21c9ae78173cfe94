"""The host's Board against the real firmware, over links that misbehave."""

from dataclasses import replace

import pytest

from firmware_bridge import Board, BoardError, State
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.frames import frame


class Link:
    """A cable to the bench's board, which can lose writes or carry something else back."""

    def __init__(self, bench):
        self.bench = bench
        self.lose = lambda: False
        self.instead = lambda: None

    def read(self):
        data = self.bench.pins.read()
        return self.instead() or data

    def write(self, data):
        if not self.lose():
            self.bench.pins.write(data)

    def close(self):
        self.bench.pins.close()


@pytest.fixture
def link(bench):
    return Link(bench)


@pytest.fixture
def board(link, bench, config):
    return Board(lambda: link, config, bench.now, bench.wait_until)


def test_the_handshake_outlasts_a_boot_that_prints_junk(board, link, bench):
    link.lose = lambda: bench.now() < 2.2
    link.instead = lambda: b"\xf0\x00boot\r\n" if bench.now() < 2.2 else None
    with board:
        assert 2.2 < bench.now() < 2.3
        assert (board.description.channels, board.telemetry.state) == (7, State.DISARMED)


def test_the_handshake_repeats_each_lost_request(board, link):
    link.lose = iter([True, False, True, True] + [False] * 10).__next__
    with board:
        assert board.telemetry.state is State.DISARMED


def test_the_handshake_gives_up_at_its_deadline(board, link, bench):
    link.instead = lambda: b"Hello from another sketch\r\n"
    with pytest.raises(BoardError, match="did not answer"), board:
        pass
    assert bench.now() == pytest.approx(5, abs=0.01)


def test_another_version_is_refused(board, link):
    link.instead = lambda: frame(b"\x02\x81 laid out otherwise")
    with pytest.raises(BoardError, match=r"version 2 .* version 1"), board:
        pass


def test_a_new_host_takes_over_from_one_that_died(board, bench, config):
    board.__enter__().drive(700, 700, 1500)
    bench.wait(10)
    with Board(lambda: bench.pins, config, bench.now, bench.wait_until) as heir:
        assert heir.poll().state is State.DISARMED
        heir.drive(700, 700, 1500)
        bench.wait(0.01)
        assert min(bench.pins.duty) > 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("top_speed", 0),
        ("top_speed", 32768),
        ("dead_band", 10_000),
        ("lag_ms", 5001),
        ("max_speed", 0),
        ("neck_centre_us", 399),
        ("neck_range_us", 1101),
        ("neck_slew", 0),
        ("timeout_ms", 0),
        ("timeout_ms", 251),
    ],
)
def test_the_board_refuses_a_setting_out_of_range(bench, config, name, value):
    board = Board(lambda: bench.pins, replace(config, **{name: value}), bench.now, bench.wait_until)
    with pytest.raises(ValueError, match=f"refuses {name} = {value}"), board:
        pass
    assert bench.pins.servo_us == 0


def test_numbers_that_do_not_fit_the_wire_change_nothing(board, bench, config):
    with pytest.raises(ValueError, match="neck_slew"):
        replace(config, neck_slew=70_000)
    with board:
        with pytest.raises(ValueError, match="40000"):
            board.drive(40_000, 0, 1500)
        bench.wait(0.5)
        assert board.poll().state is State.DISARMED


def test_driving_before_connecting_is_refused(board):
    with pytest.raises(BoardError, match="not connected"):
        board.drive(700, 700, 1500)


def test_a_lost_arm_and_a_lost_stop_are_made_up_for(board, link, bench):
    with board:
        link.lose = iter([True, False, False, False, True] + [False] * 20).__next__
        for moving in (False, True):
            board.drive(700, 700, 1500)
            bench.wait(0.03)
            assert (bench.pins.duty != (0, 0)) == moving
        board.stop()
        assert bench.pins.duty != (0, 0)
        bench.wait(0.06)
        board.poll()
        assert bench.pins.duty == (0, 0)


def test_a_reboot_is_noticed_even_if_the_session_number_repeats(board, bench):
    with board:
        bench.pins = VirtualBoard(session=board.description.session)
        bench.wait(0.02)
        with pytest.raises(BoardError, match="rebooted"):
            board.poll()


@pytest.mark.parametrize("rate", [0.99, 1.0, 1.01])
def test_sample_times_hold_across_the_stamps_wrap_on_a_drifting_board(bench, config, rate):
    start = 2**32 / 1000 - 0.5

    def now():
        return start + bench.now() * rate

    with Board(lambda: bench.pins, config, now, lambda deadline: bench.wait(deadline - now())) as board:
        for _ in range(100):
            board.drive(0, 0, 1500)
            bench.wait(0.03)
            board.poll()
            assert 0 <= now() - board.sampled_at < 0.012


def test_telemetry_delayed_on_its_way_keeps_its_age(board, link, bench):
    with board:
        bench.wait(0.02)
        delayed, sent_at = bench.pins.read(), bench.now()
        bench.wait(3)
        link.instead = lambda: delayed
        board.poll()
        assert board.sampled_at == pytest.approx(sent_at, abs=0.011)
