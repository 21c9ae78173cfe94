"""Commands at a real pty, and with none."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

HARDWARE = "--on hardware --robot robot.toml"
TRAIN = f"train guidance --method scripted {HARDWARE} --no-record --out run"
STAND_CLEAR = "stand clear and press Enter. "
# As a terminal emulator starts a program: the leader of a session, whose terminal the pty is.
AT_TERMINAL = "import os, signal; os.login_tty(0); signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
TLRL = "from tlrl_embedded.__main__ import main; main()"


class Terminal:
    def __init__(self, line, program, typed):
        self.keyboard, screen = os.openpty()
        self.type(typed)
        command = [sys.executable, "-c", AT_TERMINAL + program, *line.split()]
        self.process = subprocess.Popen(command, stdin=screen)
        os.close(screen)
        self._unread = b""

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, text):
        while text.encode() not in self._unread:
            assert select.select([self.keyboard], [], [], 60)[0], self._unread
            self._unread += os.read(self.keyboard, 4096)
        self._unread = self._unread.partition(text.encode())[2]

    def close(self):
        """Returns the exit status. A shell passes the hangup on, so it comes twice."""
        os.close(self.keyboard)
        self.keyboard = None
        os.killpg(self.process.pid, signal.SIGHUP)
        return self.process.wait(60)


@pytest.fixture
def terminal():
    opened = []

    def start(line, program=TLRL, typed=""):
        opened.append(Terminal(line, program, typed))
        return opened[-1]

    yield start
    for each in opened:
        with suppress(ProcessLookupError):
            os.killpg(each.process.pid, signal.SIGKILL)
        each.process.wait()
        if each.keyboard is not None:
            os.close(each.keyboard)


def test_with_no_terminal_hardware_is_refused_before_anything_is_opened(refused, trained):
    Path("robot.toml").write_text('board.port = "./absent"\ncamera.source = "absent.avi"')
    for line in TRAIN, f"run {trained} {HARDWARE}", f"train guidance --from {trained} {HARDWARE} --out run":
        assert "add --yes or --unattended" in refused(line)
        for leave in "--yes", "--unattended":
            assert "absent.avi" in refused(line, leave)
    assert not Path("run").exists()


def test_enter_counts_only_after_the_prompt(terminal, bench, wait_for, rows, refused):
    person = terminal(f"{TRAIN} --episodes 3 --set time_limit=1", typed="\n\n")
    for episodes in range(2):
        person.expect(STAND_CLEAR)
        stops = len(bench.stops)
        time.sleep(0.3)
        assert (bench.turning, len(bench.stops), len(rows("run"))) == (False, stops, episodes)
        if not episodes:
            person.type("\n")
            wait_for(lambda: bench.turning)
            person.type("\n\n")
    assert person.close() == 130
    assert len(rows("run")) == 1
    assert "add --yes" in refused("train guidance --resume --out run")


def test_closing_the_terminal_stops_the_motors_and_saves(terminal, bench, wait_for):
    person = terminal(f"{TRAIN} --yes")
    wait_for(lambda: bench.turning)
    assert person.close() == 130
    wait_for(lambda: not bench.turning)
    assert bench.stops[-1] == "host"
    assert {"policy.npz", "summary.json", "curve.png"} <= {path.name for path in Path("run").iterdir()}


@pytest.mark.parametrize("seeds", [1, 2])
def test_closing_the_terminal_keeps_a_simulated_runs_episodes(terminal, rows, seeds):
    person = terminal(f"train guidance --episodes 99999 --seeds {seeds} --out run")
    person.expect("success")
    assert person.close() == 130
    assert rows("run")
    assert Path("run/curve.png").exists()


@pytest.mark.parametrize(("answer", "message"), [("\n", "add --wheels-up"), ("y\n", "absent")])
def test_a_terminal_is_asked_whether_the_wheels_are_up(terminal, trained, answer, message):
    Path("robot.toml").write_text('board.port = "./absent"')
    person = terminal(f"run {trained} --on bench --robot robot.toml", typed="y\n")
    person.expect("Are the wheels in the air?")
    person.type(answer)
    person.expect(message)


def test_no_question_of_calibration_takes_an_earlier_answer(terminal):
    questions = """
from calibration.cli.terminal import Terminal
person = Terminal()
answers = person.permits("It will move."), person.saw_turning("left"), person.measure_travel()
person.lift()
print(answers, repr(input()))
"""
    person = terminal("", questions, typed="y\n")
    for question, keys in ("Go ahead?", "n\nf\n"), ("at all?", "b\n99\n"), ("it was?", "500\n\n"):
        person.expect(question)
        person.type(keys)
    person.expect("press Enter")
    person.type("\nlast\n")
    person.expect("(False, 'backward', 0.5) 'last'")
