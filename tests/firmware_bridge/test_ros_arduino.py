"""ROSArduinoBridge's wire: the model against what that firmware did in simavr, and surveys."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.emulators.ros_arduino import RosArduino
from firmware_bridge.ros_arduino import Pins, Sample
from firmware_bridge.ros_arduino.survey import Survey
from firmware_bridge.ros_arduino.wire import STOP, Lines

HALF = b"-12345 6789\r\n300\r\n700\r\n90\r\n"
ANSWER = HALF + b"57600\r\n" + HALF
TRUTH = Sample(-12345, 6789, (300, 700), 90)


def samples(data, attempt=1):
    survey = Survey(Pins((0, 1), servo=0), 57600, top_speed=2450)
    survey.ask(attempt)
    return [sample for line in Lines().receive(data) if (sample := survey.take(line))]


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        (b"b\r", b"57600\r\n"),
        (b"e\r", b"-5 -2147483648\r\n"),
        (b"a 1\r", b"700\r\n"),
        (b"m 3 -3\r", b"OK\r\n"),
        (b"s 0 90\r", b"Invalid Command\r\n"),
        (b"\r", b"Invalid Command\r\n"),
        (b"e\n", b""),
        (b"ea 1\r", b"700\r\n"),
        (b"a 1e\r", b"700\r\n"),
    ],
)
def test_the_model_answers_as_the_firmware_does(sent, reply):
    board = RosArduino()
    board.set_inputs(-5, 2**31, [300, 700], 0)
    board.write(sent)
    board.advance(10_000)
    assert board.read() == reply


def test_only_a_motor_command_puts_off_the_auto_stop():
    board = RosArduino()
    board.write(b"m 10 10\r")
    board.advance(34_000)
    assert board.duty == (4 / 255, 4 / 255)
    board.advance(1_960_000)
    board.write(b"e\r")
    assert min(board.duty) > 0
    board.advance(10_000)
    assert board.duty == (0, 0)


def pwm_in_each_frame(board, script):
    """Each step is a command and the ticks that the left wheel then turns, a frame apart."""
    count, seen = 0, []
    board.advance(15_000)
    for command, ticks in script:
        count += ticks
        board.write(command)
        board.set_inputs(count, 0, [], 0)
        board.advance(33_000)
        seen.append(round(255 * board.duty[0]))
    return seen


@pytest.mark.parametrize(
    ("build", "script", "measured"),
    [
        (
            {},
            [(b"m 34 34\r", ticks) for ticks in (0, 0, 3, 9, 20, 32, 36, 40)],
            [13, 26, 37, 45, 47, 45, 44, 41],
        ),
        (
            {},
            [(b"m 90 90\r", 0)] * 3 + [(b"m -2 2\r", 20)] * 3 + [(b"m 0 0\r", 20)],
            [36, 72, 108, 95, 87, 79, 0],
        ),
        ({}, [(b"m 2 -2\r", 0)] * 3 + [(b"m 3 -3\r", 0)] * 3, [0, 0, 0, 1, 2, 3]),
        ({}, [(b"m -200 0\r", 0)] * 5, [-80, -160, -240, -255, -255]),
        ({"servos": "listed", "forward_pwm": False}, [(b"m 200 0\r", 0)] * 5, [0, 0, 0, 255, 255]),
        ({"servos": "listed", "forward_pwm": False}, [(b"m -200 0\r", 0)] * 2, [-80, -160]),
    ],
    ids=["rises", "unwinds", "ignores 2", "no counts", "servos forward", "servos backward"],
)
def test_the_model_regulates_as_the_firmware_does(build, script, measured):
    assert pwm_in_each_frame(RosArduino(**build), script) == measured


@pytest.mark.parametrize(("ticks", "measured"), [(0, [0, 248]), (5, [0, -2])])
def test_the_auto_stop_forgets_the_power_only_of_wheels_that_counted(ticks, measured):
    script = [(b"m 10 10\r", ticks)] + [(b"", ticks)] * 63 + [(b"m 10 10\r", 0)]
    assert pwm_in_each_frame(RosArduino(), script)[-2:] == measured


def test_the_stock_hbrobotics_build_has_servos_and_no_base():
    board = RosArduino("listed", base=False)
    board.write(b"e\rm 0 0\rt 0\r")
    board.advance(50_000)
    assert board.read() == b"Invalid Command\r\nInvalid Command\r\n93\r\n"
    assert board.servo_us == pytest.approx(1500, abs=4)


def test_a_stop_survives_the_loss_of_any_two_bytes():
    for lost in combinations(range(len(STOP)), 2):
        board = RosArduino()
        board.write(b"m 10 10\r")
        board.advance(100_000)
        board.write(bytes(byte for at, byte in enumerate(STOP) if at not in lost))
        board.advance(5000)
        assert board.duty == (0, 0), lost


def test_a_survey_is_read_among_other_replies():
    assert samples(b"OK\r\nInvalid Command\r\n" + ANSWER + b"OK\r\n") == [TRUTH]


def test_an_earlier_attempts_answer_is_not_taken():
    assert samples(ANSWER + ANSWER, attempt=2) == []
    assert samples(ANSWER + HALF + b"57600\r\n" * 2 + HALF, attempt=2) == [TRUTH]


def test_no_burst_of_loss_shifts_an_answer_to_another_question():
    stream = 2 * ANSWER
    for start, end in combinations(range(len(stream)), 2):
        for sample in samples(stream[:start] + stream[end:]):
            assert sample.left == pytest.approx(TRUTH.left, abs=50)
            assert sample.analog == pytest.approx(TRUTH.analog, abs=48)


def test_a_flipped_bit_is_refused_or_is_a_small_error():
    for bit in range(8 * len(ANSWER)):
        for sample in samples((int.from_bytes(ANSWER) ^ 1 << bit).to_bytes(len(ANSWER))):
            assert (sample.left, sample.right, *sample.analog) == pytest.approx(
                (-12345, 6789, 300, 700), abs=50
            )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.binary(max_size=200), st.integers(1, 9))
def test_junk_and_the_size_of_reads_do_not_matter(junk, size):
    data, lines = junk + b"\r\n" + ANSWER, Lines()
    pieces = [line for at in range(0, len(data), size) for line in lines.receive(data[at : at + size])]
    assert pieces == Lines().receive(data)
    assert samples(data) == [TRUTH]
