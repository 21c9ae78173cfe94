"""What `--on` picks: the robot, the eye and the clock behind the control loop."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from firmware_bridge import SerialTransport, messages
from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.control.clock import RealClock
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.choices import Where
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.runs.user_devices import UserEye, open_user_eye, open_user_robot
from tlrl_embedded.runs.wiring import Wiring
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene

if TYPE_CHECKING:
    from tlrl_embedded.vision.camera_eye import CameraEye

# A board that speaks any other version is refused.
FIRMWARE = f"protocol {messages.VERSION}"


class Rig(NamedTuple):
    robot: Robot
    eye: Eye
    clock: Clock
    scene: Scene | None
    """The simulated world, for its ground truth. No task or learner sees it."""


class Backend(Protocol):
    firmware: str | None

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        """Set up for one episode."""


class SimBackend:
    firmware: str | None = None

    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        self._profile = profile
        self._scene = scene

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        scene = self._scene(self._profile, random)
        world = scene.world
        return nullcontext(Rig(SimRobot(world, world.robot), GeometricEye(world, world.robot), scene, scene))


class VirtualBackend:
    firmware: str | None = FIRMWARE

    def __init__(self, profile: Profile, scene: type[Scene]) -> None:
        from tlrl_embedded.sim.renderer import Renderer
        from tlrl_embedded.vision.detector import Detector

        self._profile = profile
        self._scene = scene
        self._renderer = Renderer(profile)
        self._detector = Detector(profile)

    @contextmanager
    def rig(self, random: np.random.Generator) -> Iterator[Rig]:
        from tlrl_embedded.sim.rendered_eye import RenderedEye

        scene = self._scene(self._profile, random)
        self._renderer.reseed(int(random.integers(2**32)))
        board = VirtualBoard()
        clock = Wiring(board, scene)
        with SerialRobot(board, self._profile, clock) as robot:
            yield Rig(robot, RenderedEye(scene.world, self._renderer, self._detector), clock, scene)


class HardwareBackend:
    def __init__(self, rig: Rig, firmware: str | None, get_ready: Callable[[], None]) -> None:
        self.firmware = firmware
        self._rig = rig
        self._get_ready = get_ready

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        self._get_ready()
        return nullcontext(self._rig)


@contextmanager
def open_backend(
    on: Where, profile: Profile, scene: type[Scene], get_ready: Callable[[], None] = lambda: None
) -> Iterator[Backend]:
    """On hardware, `get_ready` is called before each episode, with the motors stopped."""
    if on == "sim":
        yield SimBackend(profile, scene)
    elif on == "virtual":
        yield VirtualBackend(profile, scene)
    else:
        clock = RealClock()
        # In this order the motors are stopped before the camera, which may hang, is closed.
        with _real_eye(profile, clock) as eye, _real_robot(profile, clock) as robot:
            firmware = None if profile.board.robot else FIRMWARE
            try:
                yield HardwareBackend(Rig(robot, eye, clock, None), firmware, get_ready)
            except RobotError as error:
                if eye.error is None:
                    raise
                # The loop knows only that frames are late; the eye knows why.
                raise RobotError(f"the robot has stopped for lack of frames: {eye.error}") from error


def _real_eye(profile: Profile, clock: Clock) -> AbstractContextManager["CameraEye | UserEye"]:
    from tlrl_embedded.vision.camera_eye import CameraEye

    own = profile.camera.eye
    return open_user_eye(own, profile, clock) if own else CameraEye(profile, clock)


def _real_robot(profile: Profile, clock: Clock) -> AbstractContextManager[Robot]:
    if profile.board.robot:
        return open_user_robot(profile.board.robot, profile, clock)
    return SerialRobot(SerialTransport(profile.board.port, profile.board.baud), profile, clock)
