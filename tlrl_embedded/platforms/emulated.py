"""The real firmware on an emulated board, and the real vision on rendered frames, in a simulated world."""

import math
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.emulators import EmulatedBoard
from firmware_bridge.emulators.avr import AvrBoard
from firmware_bridge.emulators.faults import Faults, FaultyLink
from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.driver import Driver
from tlrl_embedded.control.executive import Devices
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.drivers import DEFAULT_DRIVER
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.values import Reading, Sighting
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.platforms.base import USUAL, NoEye, Platform, RunOptions
from tlrl_embedded.platforms.wiring import Wiring
from tlrl_embedded.sim.breakage import Breakage
from tlrl_embedded.sim.optics import WHITE, Tint
from tlrl_embedded.sim.rendered_eye import RenderedEye, arriving_frame, frame_at
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.camera_eye import new_detector


class PartnerProgram(Protocol):
    """A Scene's `partner_program`: what a partner that is a robot runs on its own computer."""

    def __init__(
        self, profile: Profile, devices: Devices, options: RunOptions, random: np.random.Generator
    ) -> None: ...

    def ticks(self) -> Generator[None]:
        """Drives without end, and yields after each tick."""


class VirtualPlatform(Platform):
    """Each episode has a new board, so that a resumed run repeats exactly.

    With faults, one board serves the whole run, and must be recovered as a real one would.
    Unattended, a partner that is a robot gets a board and a camera of its own.
    With a `truth`, that is the robot, under light of that `tint`; the controller still believes `profile`.
    """

    link: FaultyLink
    scene: Scene

    def __init__(
        self,
        profile: Profile,
        scene: type[Scene] = Scene,
        options: RunOptions = USUAL,
        truth: Profile | None = None,
        tint: Tint = WHITE,
    ) -> None:
        super().__init__(profile, scene, options)
        self.latencies = Latencies(in_real_time=False)
        self._truth = truth or profile
        self._renderer = Renderer(self._truth, tint=tint)
        self._powered = ExitStack()
        # The earlier boards' counts and the present board, as one value, since another thread reads them.
        self._boards: tuple[dict[str, int], Driver | None] = {}, None
        self._last_given = -1

    @staticmethod
    def new_board() -> EmulatedBoard:
        return VirtualBoard()

    def reset(self, random: np.random.Generator) -> None:
        self.scene = scene = self._stage(random)
        program: type[PartnerProgram] | None = (
            type(scene).partner_program if self._options.unattended else None
        )
        scene.steered = program is None
        if self._options.faults:
            self._wiring.carry_to(scene)
        else:
            self._switch_on(scene)
        self.eye = self._new_eye() if self.profile.camera.present else NoEye(self._wiring)
        self.clock = self._paced(self._wiring if program is None else self._add_partner(program, random))

    def connect(self, profile: Profile) -> AbstractContextManager[Driver]:
        return _WiredRobot(self.link, profile, self._wiring)

    def next_frame(self) -> tuple[NDArray[Any], float]:
        rate = self._truth.camera.rate
        # The allowance is for the clock's rounding to microseconds.
        self._last_given = max(self._last_given + 1, math.ceil(self.clock.now() * rate - 1e-3))
        self.clock.wait_until(self._last_given / rate)
        return self._arriving_frame(), self.clock.now()

    def link_statistics(self) -> dict[str, int]:
        """Counts are added up over the run's boards, and times are the latest one's."""
        earlier, robot = self._boards
        latest = robot.statistics() if robot else {}
        return {name: earlier.get(name, 0) + value for name, value in latest.items()}

    def _open(self, opened: ExitStack) -> None:
        opened.enter_context(self._powered)
        self._switch_on(Scene(self._truth, np.random.default_rng(0)))

    def _prepare(self, opened: ExitStack) -> None:
        opened.enter_context(self._powered)
        self.scene = self._stage(np.random.default_rng(0))
        self._wire_up(self.scene)
        self.clock = self._wiring

    def _stage(self, random: np.random.Generator) -> Scene:
        scene = self._new_scene(self._truth, random)
        self._renderer.reseed(int(random.integers(2**32)))
        return scene

    def _new_eye(self) -> Eye:
        # A new detector remembers nothing of the episode before.
        detector, latency = new_detector(self.profile), self.profile.camera.latency
        return RenderedEye(self.scene.world, self._renderer, detector, self._wiring.origin, latency)

    def _new_partner_eye(self, random: np.random.Generator) -> Eye:
        return _PartnerEye(self.scene.world, self._wiring.origin, random)

    def _arriving_frame(self) -> NDArray[Any]:
        return arriving_frame(self.scene.world, self._renderer)

    def _switch_on(self, scene: Scene) -> None:
        counts = {name: count for name, count in self.link_statistics().items() if not name.endswith("_ms")}
        self._wire_up(scene)
        robot = self._powered.enter_context(self.connect(self.profile))
        self.robot, self.firmware, self._boards = robot, robot.firmware, (counts, robot)

    def _wire_up(self, scene: Scene) -> None:
        self._powered.close()
        self.link = self._new_link(self._options.faults or Faults())
        self._wiring = Wiring(self.link, scene)

    def _new_link(self, faults: Faults) -> FaultyLink:
        return self._powered.enter_context(closing(FaultyLink(self.new_board(), faults)))

    def _add_partner(self, program: type[PartnerProgram], random: np.random.Generator) -> Clock:
        link, wiring = self._new_link(Faults()), self._wiring
        wiring.add_partner(link)
        robot = self._powered.enter_context(_WiredRobot(link, self.profile, wiring, partner=True))
        devices = _Partner(robot, self._new_partner_eye(random), wiring)
        # While the robot's link is being mended the partner gets no ticks, and its board times out.
        options = RunOptions(
            CallbackList([_PartnerNotices(self._options.callbacks)]), rearm=self._options.rearm
        )
        return _Lockstep(
            wiring,
            self._powered.enter_context(closing(program(self.profile, devices, options, random).ticks())),
        )


class AvrPlatform(VirtualPlatform):
    @staticmethod
    def new_board() -> EmulatedBoard:
        return AvrBoard()


def emulation(
    kind: str, scene: type[Scene], profile: Profile, faults: Faults, lifted: bool, broken: str | None = None
) -> tuple[FaultyLink, Wiring]:
    """A board to serve on a pty. Its sensors answer as a real one's would, while its Wiring is waited on."""
    if profile.board.protocol != DEFAULT_DRIVER:
        raise ValueError(
            f"the emulated boards do not speak {profile.board.protocol}; leave out board.protocol"
        )
    if broken == "camera":
        raise ValueError("an emulated board has no camera to break; give --break camera to `train` or `run`")
    link = FaultyLink(resolve_name(PLATFORMS[kind].entry_point).new_board(), faults)
    staged = scene(profile, np.random.default_rng(faults.seed))
    if broken:
        staged.world.inflict(Breakage(broken))
    return link, Wiring(link, staged, lifted)


class _WiredRobot(SerialRobot):
    """An emulated board's driver, whose readings also have the scans that come beside the board."""

    def __init__(self, link: FaultyLink, profile: Profile, wiring: Wiring, partner: bool = False) -> None:
        super().__init__(link.connect, profile, wiring, beacon=partner)
        self._wiring, self._partner = wiring, partner

    def read(self) -> Reading:
        reading = super().read()
        reading.scans = self._wiring.scans(int(self._partner))
        return reading


@dataclass
class _Partner:
    robot: Robot
    eye: Eye
    clock: Clock
    latencies: Latencies | None = None


class _Lockstep:
    """The robot's clock. While the robot waits its partner ticks, and the partner's wait moves the world."""

    def __init__(self, wiring: Wiring, partner_ticks: Iterator[None]) -> None:
        self.now = wiring.now
        self._ticks = partner_ticks

    def wait_until(self, deadline: float) -> None:
        rounding = 1e-4
        try:
            while self.now() < deadline - rounding:
                next(self._ticks)
        except RobotError as fault:
            raise RobotError(f"the partner has stopped: {fault}") from fault


class _PartnerEye:
    def __init__(self, world: World, origin: float, random: np.random.Generator) -> None:
        self._world, self._origin = world, origin
        self._renderer, self._detector = Renderer(world.profile), new_detector(world.profile)
        self._renderer.reseed(int(random.integers(2**32)))

    def look(self) -> Sighting:
        exposed = self._world.time - self._world.profile.camera.latency
        frame = frame_at(self._world, self._renderer, exposed, self._world.partner)
        return self._detector.detect(frame, self._origin + exposed)


class _PartnerNotices(Callback):
    def __init__(self, callback: Callback) -> None:
        self._callback = callback

    def on_notice(self, message: str) -> None:
        self._callback.on_notice(f"The partner: {message}")
