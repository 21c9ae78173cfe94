"""What every platform offers, and the options with which a run opens one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.emulators.faults import Faults
from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.driver import Driver
from tlrl_embedded.control.latency import Latencies
from tlrl_embedded.control.real_time import PacedClock
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.sim.scene import Scene


class RunOptions(NamedTuple):
    """What is asked of one start of a run. Unlike its Config, none of it is stored or inherited."""

    callbacks: CallbackList = CallbackList()
    arbiter: Arbiter | None = None
    """Lets a person stop and drive the robot. A simulation then runs in real time."""
    confirm: Callable[[], None] | None = None
    """Called before each episode, with the motors stopped. It returns once the robot may move."""
    rearm: bool = False
    """Whether the robot starts again by itself after a recoverable fault."""
    unattended: bool = False
    """Whether the robot resets its own episodes, in one unbroken world."""
    faults: Faults | None = None
    """Injected into an emulated board's link."""
    broken: str | None = None
    """The part of a simulated robot that fails."""

    def with_callback(self, callback: Callback) -> Self:
        return self._replace(callbacks=CallbackList([*self.callbacks.members, callback]))


USUAL = RunOptions()


class NoEye:
    """The eye of a robot that has no camera. It sees nothing, and is never late."""

    error = None

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def look(self) -> Sighting:
        return Sighting(self._clock.now(), {})


class Platform(ABC):
    """A robot, an eye and a clock, inside its `with` block and after the first `reset`.

    The tools that check and measure a robot enter `disconnected` instead, for `connect` and `next_frame`.
    """

    robot: Robot
    eye: Eye
    clock: Clock
    scene: Scene | None = None
    """The simulated world, for reports only. No task or learner sees it."""
    latencies: Latencies | None = None
    firmware: str | None = None

    def __init__(self, profile: Profile, scene: type[Scene] = Scene, options: RunOptions = USUAL) -> None:
        self.profile = profile
        self._new_scene, self._options = scene, options
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self._open(opened)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._opened.__exit__(*error)

    @abstractmethod
    def reset(self, random: np.random.Generator) -> None:
        """Put everything in place for an episode, as far as this platform can."""

    @contextmanager
    def disconnected(self) -> Iterator[Self]:
        """With a clock, but with neither the board nor the camera opened until they are asked for."""
        with self._opened:
            self._prepare(self._opened)
            yield self

    def connect(self, profile: Profile) -> AbstractContextManager[Driver]:
        """The board, set up from this profile. One at a time; leaving the block stops the motors."""
        raise ValueError("this platform has no board")

    def next_frame(self) -> tuple[NDArray[Any], float]:
        """Waits for a frame not given before: BGR as the camera sends it, and when it arrived."""
        raise ValueError("this platform has no camera")

    def ticking(self) -> AbstractContextManager[None]:
        """The conditions that the loop needs, for the length of an episode."""
        return nullcontext()

    def link_statistics(self) -> dict[str, int]:
        return {}

    def health(self) -> dict[str, Any]:
        """Empty where nothing is timed."""
        if self.latencies is None:
            return {}
        return {"latency_ms": self.latencies.in_milliseconds(), "link": self.link_statistics()}

    def _open(self, opened: ExitStack) -> None:  # noqa: B027 (a platform may have nothing to open)
        """Open the devices. They are closed in the reverse order."""

    def _prepare(self, opened: ExitStack) -> None:  # noqa: B027
        """Set up the clock, and whatever else `connect` and `next_frame` need."""

    def _paced(self, clock: Clock) -> Clock:
        return clock if self._options.arbiter is None else PacedClock(clock)
