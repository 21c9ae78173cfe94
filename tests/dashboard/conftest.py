import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.primitives import TURN_LEFT
from tlrl_embedded.dashboard.session import with_dashboard
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.tasks.config import parse_config

TURNING = FixedAgent(lambda _: TURN_LEFT)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Run(Callback):
    """A run with a dashboard, in a thread. Its agent turns on the spot for ever."""

    wait_for = staticmethod(wait_for)

    def __init__(self):
        self.ticks, self.decisions, self.over = 0, [], False
        self.ended_by = None

    def on_notice(self, message):
        self.told, self.link_file = message, Path(message.split()[-1])
        self.link = self.link_file.read_text().strip()
        self.address, self.token = self.link.split("/#")

    def on_start(self, environment):
        self.environment, self.arbiter = environment, environment.executive.arbiter

    def on_tick(self, tick):
        self.ticks += 1
        if self.over:
            raise KeyboardInterrupt

    def on_decision(self, decision):
        self.decisions.append(decision)

    def turning(self):
        """By the emulated board's motor pins."""
        return any(self.environment.platform.link.duty)

    def wait_ticks(self, count):
        target = self.ticks + count
        wait_for(lambda: self.ticks >= target)

    def play(self, config, predictor, options, learning):
        try:
            with config.open(predictor, options) as environment:
                options.callbacks.on_start(environment)
                agent = config.chosen_method.build(environment, 0, {}) if learning else TURNING
                environment.play_many(agent, 0, 0, range(1))
        except (KeyboardInterrupt, RobotError) as error:
            self.ended_by = error


class Command(subprocess.Popen):
    """A `tlrl` command with a dashboard, once it has given its link."""

    def __init__(self, line, folder, port):
        super().__init__(
            [sys.executable, "-m", "tlrl_embedded", *line.split(), "--dashboard-port", str(port)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        notice = next(line for line in self.stderr if line.startswith("Dashboard:"))
        self.link = Path(notice.split()[-1]).read_text().strip()
        self.address, self.token = self.link.split("/#")
        self.port = int(self.address.rpartition(":")[2])


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    with ExitStack() as stack:

        def begin(line, port=0):
            process = stack.enter_context(Command(line, tmp_path, port))
            stack.callback(process.kill)
            return process

        yield begin


@pytest.fixture
def start(trained_predictor, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: False)
    with ExitStack() as stack:

        def begin(on="sim", by_hand=False, task="guidance", learning=False):
            run = Run()
            config = parse_config({"task": task, "on": on, "tuning": {"time_limit": 3600}}, "test")
            usual = RunOptions(CallbackList([run]))
            shown = stack.enter_context(
                with_dashboard(usual, Arbiter(by_hand), config, 0, False, "Running", [0, 1])
            )
            thread = threading.Thread(target=run.play, args=[config, trained_predictor, shown, learning])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, run, "over", True)
            run.wait_ticks(2)
            return run

        yield begin
