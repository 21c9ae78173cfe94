"""A task, a board and an eye that cost almost no CPU, so that many can run in real time at once."""

import time
from pathlib import Path

from tlrl_embedded.toolkit import Axis, Command, Layer, Reading, Sighting, Task


class Board:
    def __init__(self, profile, clock):
        self.clock = clock

    def read(self):
        return Reading(self.clock.now(), 0, 0, 0, (0.3,) * 4, (), 7.4)

    def look(self):
        return Sighting(self.clock.now(), {})

    def send(self, command):
        return command

    def stop(self):
        pass


class Logged(Task):
    """Notes the time of each reward in `rewards.log`, apart from anything that the run saves."""

    axes = tuple(Axis(f"x{number}", 0, 1, bins=4) for number in range(12))
    layers = (Layer(["x0"]),)
    actions = ("wait", "wait more")
    time_limit = 60.0

    def command(self, action):
        return Command(0, 0, 0)

    def observe(self):
        return [self.reading.time * (number + 1) % 1 for number in range(len(self.axes))]

    def judge(self):
        with Path("rewards.log").open("a") as log:
            print(time.monotonic(), file=log)
        return 1.0, False
