"""Runs the control loop outside any task, for the tools that check and measure a robot."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tlrl_embedded.control.driver import Driver
from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.vision.camera_eye import new_detector

NOT_LOOKING = Sighting(math.inf, {})
"""It never grows old, so the loop does not miss the frames that nobody asked for."""


class Sample(NamedTuple):
    reading: Reading
    sighting: Sighting


class FrameSync:
    """An eye and its clock. While it is `watching`, each wait lasts until a new frame has come."""

    def __init__(self, platform: Platform, profile: Profile, watching: bool = True) -> None:
        self.watching = watching
        self.now = platform.clock.now
        self._platform, self._latency = platform, profile.camera.latency
        self._detector = new_detector(profile)
        self._sighting = NOT_LOOKING
        # A camera may take seconds to open, which must not happen while the robot drives.
        self.frame: NDArray[Any] | None = platform.next_frame()[0] if watching else None

    def wait_until(self, deadline: float) -> None:
        self._platform.clock.wait_until(deadline)
        self._sighting = NOT_LOOKING
        if self.watching:
            self.frame, arrival = self._platform.next_frame()
            self._sighting = self._detector.detect(self.frame, arrival - self._latency)

    def look(self) -> Sighting:
        return self._sighting


class Hold:
    """A Controller that gives one command until it is `done`, and keeps what each of its ticks sensed."""

    def __init__(self, command: Command, done: Callable[[Sample], bool]) -> None:
        self.samples: list[Sample] = []
        self._command, self._done, self._begun = command, done, False

    def command(self, reading: Reading, sighting: Sighting) -> Command | None:
        if self._begun:
            self.samples.append(Sample(reading, sighting))
            if self._done(self.samples[-1]):
                return None
        self._begun = True
        return self._command


class ManualControl:
    """A connected robot, which is given one command after another."""

    def __init__(self, profile: Profile, driver: Driver, loop: ControlLoop, sync: FrameSync) -> None:
        self.profile, self.driver, self.loop = profile, driver, loop
        self.has_camera = sync.watching
        self._sync = sync

    def hold(
        self,
        command: Command,
        seconds: float,
        until: Callable[[Sample], bool] = lambda _: False,
        watching: bool = True,
    ) -> list[Sample]:
        """A sample for each tick, of which there is at least one. The wheels still turn on return."""
        self._sync.watching = watching and self.has_camera
        # The allowance is for a tick that is on time but for rounding or jitter.
        end = self._sync.now() + seconds - 0.005
        hold = Hold(command, lambda sample: self._sync.now() >= end or until(sample))
        self.loop.run(hold)
        return hold.samples


@contextmanager
def manual_control(
    platform: Platform, profile: Profile, camera: bool, rate: float | None = None, stalls: bool = True
) -> Iterator[ManualControl]:
    """The loop ticks at `rate`, or else at the camera's. However the block ends, the motors stop."""
    sync = FrameSync(platform, profile, camera)
    ticking = profile.updated({"camera.rate": rate or profile.camera.rate}, "the loop's rate")
    with (
        platform.connect(profile) as driver,
        ControlLoop(ticking, driver, sync, sync, supervisor=Supervisor(profile, stalls=stalls)) as loop,
    ):
        yield ManualControl(profile, driver, loop, sync)
