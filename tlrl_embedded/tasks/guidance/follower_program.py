"""The follower's own program: follow for as long as it is left to, minding its battery and its wheels."""

import math
from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from tlrl_embedded.control.caretaker import Caretaker
from tlrl_embedded.control.executive import Devices, Executive
from tlrl_embedded.control.manoeuvres import Manoeuvre, Perception
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.tasks.guidance.follower import Follower


class Following(Perception):
    """What one of the follower's chores perceives. The Follower outlives it, and so does its odometry."""

    wish: Command

    def __init__(self, profile: Profile, follower: Follower) -> None:
        super().__init__(profile)
        self._follower = follower

    def sense(self, reading: Reading, sighting: Sighting) -> None:
        super().sense(reading, sighting)
        self.wish = self._follower.command(reading, sighting)


class FollowerProgram:
    def __init__(
        self, profile: Profile, devices: Devices, options: RunOptions, random: np.random.Generator
    ) -> None:
        supervisor, notify = Supervisor(profile, unattended=True, target=PARTNER), options.callbacks.on_notice
        self.executive = Executive(profile, devices, supervisor, None, options.rearm, notify)
        self.caretaker = Caretaker(
            partial(Following, profile, Follower(profile, Noise(random))), supervisor, notify
        )
        self._random = random

    def ticks(self) -> Generator[None]:
        """Yields after each tick of the control loop, without end. Closing it stops the motors."""
        while True:
            for chore in self.caretaker.mend(self._random):
                yield from self.executive.ticks(chore)
            yield from self.executive.ticks(self.caretaker.chore(self._follow, math.inf))

    def _follow(self, following: Following) -> Manoeuvre:
        while not self.executive.supervisor.battery.low:
            yield following.wish


def follow(profile: Profile, options: RunOptions, seconds: float = math.inf) -> None:
    """Drive the real follower."""
    from tlrl_embedded.platforms.hardware import HardwarePlatform  # It loads OpenCV, which sim does without.

    with HardwarePlatform(profile, beacon=True) as platform:
        program = FollowerProgram(profile, platform, options, np.random.default_rng())
        options.callbacks.on_notice("Following. Ctrl-C stops it.")
        try:
            with platform.ticking(), closing(program.ticks()) as ticks:
                until = platform.clock.now() + seconds
                while platform.clock.now() < until:
                    next(ticks)
        finally:
            options.callbacks.on_end(
                {
                    "faults": program.executive.faults,
                    **platform.health(),
                    "unattended": program.caretaker.counts,
                }
            )
