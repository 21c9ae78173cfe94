import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.batches import play_in_batches
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config, Tuning
from tlrl_embedded.runs.dashboard.session import with_dashboard
from tlrl_embedded.runs.dashboard.site import Site
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.witness import Witness
from tlrl_embedded.tasks.primitives import TURN_LEFT


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Run(Witness, Reporter):
    """A run with a dashboard, in a thread. Its agent turns on the spot for ever."""

    wait_for = staticmethod(wait_for)

    def __init__(self):
        self.ticks, self.decisions, self.over = 0, [], False

    def notice(self, message):
        self.told, self.link_file = message, Path(message.split()[-1])
        self.link = self.link_file.read_text().strip()
        self.address, self.token = self.link.split("/#")

    def run_started(self, config, predictor, environment):
        self.environment, self.controls = environment, environment.controls

    def ticked(self, tick):
        self.ticks += 1
        if self.over:
            raise KeyboardInterrupt

    def decided(self, decision):
        self.decisions.append(decision)

    def turning(self):
        """By the emulated board's motor pins."""
        return any(self.environment.backend._backend.link.duty)

    def wait_ticks(self, count):
        target = self.ticks + count
        wait_for(lambda: self.ticks >= target)

    def play(self, agent):
        with suppress(KeyboardInterrupt, RobotError):
            list(play_in_batches(self.environment, agent, 0, 0, range(1)))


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
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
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

        def begin(on="sim", by_hand=False, task="guidance", make_agent=None):
            run = Run()
            config = Config(task=task, on=on, robot=Profile(), tuning=Tuning(time_limit=3600))
            usual = Conditions(run, witnesses=(run,))
            shown = stack.enter_context(with_dashboard(usual, config, Site(0), "Running", [0, 1], by_hand))
            environment = stack.enter_context(open_environment(config, trained_predictor, shown))
            agent = make_agent(config, environment, 0) if make_agent else FixedAgent(lambda _: TURN_LEFT)
            thread = threading.Thread(target=run.play, args=[agent])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, run, "over", True)
            run.wait_ticks(2)
            return run

        yield begin
