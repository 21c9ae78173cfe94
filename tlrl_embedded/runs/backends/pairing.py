"""Guide and follower in one simulated world, each with its own emulated board, camera and controller."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext

import numpy as np

from firmware_bridge.emulators.faults import Faults, FaultyLink
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.choices import Where
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.runs.backends import Rig, VirtualBackend
from tlrl_embedded.runs.backends.boards import emulator
from tlrl_embedded.runs.backends.wiring import Wiring
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.reporter import Reporter
from tlrl_embedded.runs.unattended.following import Following
from tlrl_embedded.sim.guidance import GuidanceScene
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.detector import Detector


class PairedBackend(VirtualBackend):
    """The guide's backend, whose world is never reset. Its follower is the one that `tlrl follow` runs."""

    def __init__(self, profile: Profile, kind: Where, conditions: Conditions) -> None:
        super().__init__(profile, _UnsteeredScene, kind, conditions.faults)
        # While the guide's link is being mended the follower gets no ticks, and its board times out.
        self._follower_conditions = Conditions(_FollowerReporter(conditions.reporter), conditions.rearm)
        self._rig: Rig | None = None

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        if self._rig is None:
            with super().rig(random) as guide:
                self._rig = guide._replace(clock=self._add_follower(guide, random))
        return nullcontext(self._rig)

    def _add_follower(self, guide: Rig, random: np.random.Generator) -> "_Lockstep":
        assert guide.scene is not None
        profile, wiring, powered = self._profile, self._wiring, self._powered
        link = powered.enter_context(closing(FaultyLink(emulator(self._kind), Faults())))
        wiring.add_follower(link)
        robot = powered.enter_context(SerialRobot(link.connect, profile, wiring, beacon=True))
        eye = _FollowerEye(guide.scene.world, wiring.origin, random)
        following = Following(profile, self, self._follower_conditions, random)
        ticks = powered.enter_context(closing(following.ticks(Rig(robot, eye, wiring, None))))
        return _Lockstep(wiring, ticks)


class _UnsteeredScene(GuidanceScene):
    def steer(self) -> None:
        """The follower's board moves it."""


class _Lockstep:
    """The guide's clock. While the guide waits the follower ticks, and its own wait moves the world."""

    def __init__(self, wiring: Wiring, follower_ticks: Iterator[None]) -> None:
        self.now = wiring.now
        self._ticks = follower_ticks

    def wait_until(self, deadline: float) -> None:
        rounding = 1e-4
        try:
            while self.now() < deadline - rounding:
                next(self._ticks)
        except RobotError as fault:
            raise RobotError(f"the follower has stopped: {fault}") from fault


class _FollowerEye:
    def __init__(self, world: World, origin: float, random: np.random.Generator) -> None:
        self._world, self._origin = world, origin
        self._renderer, self._detector = Renderer(world.profile), Detector(world.profile)
        self._renderer.reseed(int(random.integers(2**32)))

    def look(self) -> Sighting:
        exposed = self._world.time - self._world.profile.camera.latency
        pose = self._world.partner.trail.at(exposed)
        # The guide wears no collar, and the posts stand above it.
        frame = self._renderer.draw((pose.x, pose.y, pose.heading + pose.neck), None)
        return self._detector.detect(frame, self._origin + exposed)


class _FollowerReporter(Reporter):
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def notice(self, message: str) -> None:
        self._reporter.notice(f"The follower: {message}")
