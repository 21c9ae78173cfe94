"""What `--on` picks: the robot, the eye and the clock behind the control loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from firmware_bridge.emulators.faults import Faults, FaultyLink
from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.real_time import RealTime
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.choices import EMULATED, Where
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.runs.bench import BenchRobot
from tlrl_embedded.runs.boards import Driver, driver, emulator
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.user_devices import UserEye, UserRobot, open_user_eye, open_user_robot
from tlrl_embedded.runs.wiring import Wiring
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene

if TYPE_CHECKING:
    from tlrl_embedded.vision.camera_eye import CameraEye


class Rig(NamedTuple):
    robot: Robot
    eye: Eye
    clock: Clock
    scene: Scene | None
    """The simulated world, for its ground truth. No task or learner sees it."""
    latencies: Latencies | None = None


class Backend(ABC):
    firmware: str | None = None

    @abstractmethod
    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        """Set up for one episode."""

    def health(self) -> dict[str, Any]:
        return {}


class SimBackend(Backend):
    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        self._profile = profile
        self._scene = scene

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        scene = self._scene(self._profile, random)
        world = scene.world
        return nullcontext(Rig(SimRobot(world, world.robot), GeometricEye(world, world.robot), scene, scene))


class Studio:
    """Sets up scenes, and eyes that see them only as pixels."""

    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        from tlrl_embedded.sim.renderer import Renderer
        from tlrl_embedded.vision.detector import Detector

        self._profile = profile
        self._scene = scene
        self._renderer = Renderer(profile)
        self._detector = Detector(profile)

    def scene(self, random: np.random.Generator) -> Scene:
        scene = self._scene(self._profile, random)
        self._renderer.reseed(int(random.integers(2**32)))
        return scene

    def eye(self, scene: Scene, origin: float) -> Eye:
        from tlrl_embedded.sim.rendered_eye import RenderedEye

        return RenderedEye(scene.world, self._renderer, self._detector, origin)


class VirtualBackend(Backend):
    """An emulated board. Each episode has a new one, so that a resumed run repeats exactly.

    With faults, one board serves the whole run, and must be recovered as a real one would.
    """

    link: FaultyLink

    def __init__(
        self, profile: Profile, scene: type[Scene], kind: Where = "virtual", faults: Faults | None = None
    ) -> None:
        self._profile, self._kind, self._faults = profile, kind, faults
        self._studio = Studio(profile, scene)
        self._latencies = Latencies(in_real_time=False)
        self._powered = ExitStack()

    def __enter__(self) -> Self:
        self._switch_on(Scene(self._profile, np.random.default_rng(0)))
        return self

    def __exit__(self, *_: object) -> None:
        self._powered.close()

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        scene = self._studio.scene(random)
        if self._faults:
            self._wiring.carry_to(scene)
        else:
            self._switch_on(scene)
        eye = self._studio.eye(scene, origin=self._wiring.origin)
        return nullcontext(Rig(self._robot, eye, self._wiring, scene, self._latencies))

    def health(self) -> dict[str, Any]:
        link = {"link": self._robot.statistics()} if self._faults else {}
        return {"latency_ms": self._latencies.in_milliseconds(), **link}

    def _switch_on(self, scene: Scene) -> None:
        self._powered.close()
        link = FaultyLink(emulator(self._kind), self._faults or Faults())
        self.link = self._powered.enter_context(closing(link))
        self._wiring = Wiring(link, scene)
        self._robot = self._powered.enter_context(SerialRobot(link.connect, self._profile, self._wiring))
        self.firmware = self._robot.firmware


class RealBackend(Backend):
    def __init__(self, robot: Driver | UserRobot) -> None:
        self.firmware = robot.firmware
        self._robot = robot
        self._clock = RealTime()
        self._latencies = Latencies(in_real_time=True)

    def health(self) -> dict[str, Any]:
        return {
            "latency_ms": self._latencies.in_milliseconds(),
            "link": self._robot.statistics(),
            "real_time": self._clock.granted,
        }


class BenchBackend(RealBackend):
    def __init__(self, robot: Driver | UserRobot, studio: Studio) -> None:
        super().__init__(robot)
        self._studio = studio

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        scene = self._studio.scene(random)
        with self._clock.ticking():
            robot = BenchRobot(self._robot, scene, self._clock)
            yield Rig(robot, self._studio.eye(scene, robot.origin), self._clock, scene, self._latencies)


class HardwareBackend(RealBackend):
    def __init__(
        self, robot: Driver | UserRobot, eye: "CameraEye | UserEye", get_ready: Callable[[], None]
    ) -> None:
        super().__init__(robot)
        self._eye = eye
        self._get_ready = get_ready

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        if self._eye.error:
            raise RobotError("the camera has failed, and no frames will come")
        self._get_ready()
        with self._clock.ticking():
            yield Rig(self._robot, self._eye, self._clock, None, self._latencies)


@contextmanager
def open_backend(
    on: Where, profile: Profile, scene: type[Scene], conditions: Conditions
) -> Iterator[Backend]:
    if on == "sim":
        yield SimBackend(profile, scene)
    elif on in EMULATED:
        with VirtualBackend(profile, scene, on, conditions.faults) as backend:
            yield backend
    elif on == "bench":
        with _real_robot(profile) as robot:
            yield BenchBackend(robot, Studio(profile, scene))
    else:
        # In this order the motors are stopped before the camera, which may hang, is closed.
        with _real_eye(profile) as eye, _real_robot(profile) as robot:
            try:
                yield HardwareBackend(robot, eye, conditions.watcher.get_ready)
            except RobotError as error:
                if eye.error is None:
                    raise
                # The loop knows only that frames are late; the eye knows why.
                raise RobotError(f"the robot has stopped for lack of frames: {eye.error}") from error


def _real_eye(profile: Profile) -> AbstractContextManager["CameraEye | UserEye"]:
    from tlrl_embedded.vision.camera_eye import CameraEye

    own = profile.camera.eye
    return open_user_eye(own, profile, RealClock()) if own else CameraEye(profile, RealClock())


def _real_robot(profile: Profile) -> AbstractContextManager[Driver | UserRobot]:
    own = profile.board.robot
    return open_user_robot(own, profile, RealClock()) if own else driver(profile, RealClock())
