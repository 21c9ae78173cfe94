"""What a robot task supplies: a state vector, primitives and a reward, all from the robot's own sensors."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import ClassVar, NamedTuple

import numpy as np

from tlrl_embedded.control.manoeuvres import Manoeuvre, Perception, roam, turn
from tlrl_embedded.control.primitives import PRIMITIVES, Primitives
from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.learning.predictor import Predictor, View
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.markers import PARTNER
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.sim.scene import Scene


class Velocity(NamedTuple):
    """Metres a second along the line of sight, and across it."""

    away: float
    left: float


class Places(NamedTuple):
    """In metres, in one frame that stays put for an episode, such as odometry's. None if it is not known."""

    robot: Pose
    partner: tuple[float, float] | None
    goal: tuple[float, float] | None


class Failure(Enum):
    FAILED = "failed"


FAILED = Failure.FAILED
"""Returned by `Task.judge` in place of True, it ends the episode as a failure."""


class Task(Perception, ABC):
    """One episode of a task; each episode gets a new instance.

    Every tick the loop calls `sense`, then `command`. When a primitive ends it calls `judge`, then
    `observe`, which it also calls before the first.
    """

    axes: ClassVar[Sequence[Axis]]
    layers: ClassVar[Sequence[Layer]]
    """From the smallest to the largest: RL-ST first, RL-MT last."""
    efficient_layers: ClassVar[Sequence[Layer] | None] = None
    """Other layers for the efficient method, if `layers` do not suit it."""
    efficient_optimism: ClassVar[float | None] = None
    """The efficient method's `optimism`, if its default does not suit the task."""
    residual_offsets: ClassVar[Mapping[str, tuple[float, float]]] = {
        "slower": (-0.4, 0.0),
        "faster": (0.4, 0.0),
        "more left": (0.0, 0.2),
        "more right": (0.0, -0.2),
    }
    """What the residual method may add to `control`: forward and to the left, in cruise speeds at a wheel."""
    residual_actions: ClassVar[Sequence[str]] = ()
    """Those of `actions` that it may choose instead."""
    residual_primitive_time: ClassVar[float | None] = None
    """How long its choices last, if not `primitive_time`."""
    symmetry: ClassVar[Symmetry | None] = None
    gamma: ClassVar[float] = 0.9
    actions: ClassVar[Sequence[str]] = PRIMITIVES
    """Any of the primitives, or other names if `command` is overridden."""
    primitive_time: ClassVar[float] = 0.5
    time_limit: ClassVar[float] = 60.0
    target: ClassVar[str] = PARTNER
    """The object in a Sighting that the tracker and the primitives follow."""
    landmarks: ClassVar[Sequence[str]] = ()
    """Other objects that it must see. A run warns if one of them, or the target, is too small for that."""
    touches: ClassVar[Sequence[str]] = ()
    """The world's pushable things that it is meant to touch. The reflex lets it creep up to those in view."""
    needs: ClassVar[Sequence[str]] = ("camera",)
    """What the robot must have: "camera", "neck", "ranges" of any sort, or a range sensor's kind or name."""
    scene: ClassVar[type[Scene] | None] = None
    """The world in which the task is simulated. By default the partner stands still."""

    blocked = False
    """Whether the reflex overrode a command of the last action, to keep the robot off an obstacle."""

    def __init__(self, profile: Profile, predictor: Predictor) -> None:
        super().__init__(profile, self.target)
        self.predictor = predictor
        self.focal = profile.camera.focal
        self.primitives = Primitives(profile, self.tracker)
        chosen = self.actions if set(self.actions) <= set(PRIMITIVES) else PRIMITIVES
        self._primitive_of = [PRIMITIVES.index(name) for name in chosen]
        self._measured: tuple[float, View | None, Velocity | None] = (-math.inf, None, None)

    def command(self, action: int) -> Command:
        return self.primitives.command(self._primitive_of[action])

    @abstractmethod
    def observe(self) -> Sequence[float]:
        """The state vector: one value for each axis."""

    @abstractmethod
    def judge(self) -> tuple[float, bool | Failure]:
        """The reward for the action that has just ended, and True once the task is achieved, or FAILED."""

    def kept_up(self) -> bool:
        """For a task that has no end of its own: whether an episode that lasts to its time limit succeeds."""
        return False

    @classmethod
    def script(cls, observation: Sequence[float]) -> int:
        """A hand-written policy, for the `scripted` method."""
        raise ValueError(f"{cls.__name__} has no scripted policy; choose another method")

    def places(self) -> Places:
        """For the `model` method, in a task that moves its partner to a goal."""
        raise NotImplementedError

    def control(self) -> Command:
        """A hand-written continuous controller, for the `controller` and `residual` methods.

        It may be asked twice in a tick, so any state that it keeps is updated in `sense`.
        """
        raise NotImplementedError

    def shield(self, command: Command) -> Command:
        """Make the controller's command safe, after any offset has been added to it."""
        return command

    def reset(self, random: np.random.Generator) -> Manoeuvre:
        """Under `--unattended`, get ready for an episode: yield a Command for each tick, and return.

        It runs on an instance of its own, which senses between yields and is never judged. It is dropped
        and begun again if the robot gets stuck. By default the robot drives off, and faces any way.
        """
        yield from roam(self, random)
        yield from turn(self, random.uniform(-math.pi, math.pi))

    def velocity(self) -> Velocity | None:
        """The target's own motion since the frame of the last call, with the robot's taken out.

        None unless it is in both frames. Asking again before the next frame gives the same answer.
        """
        then, before, velocity = self._measured
        now = self.sighting.time
        if now > then:
            view, velocity = self.view(), None
            if before is not None and view is not None:
                still = self.predictor.predict(before, view.viewpoint)
                angle = view.bearing - still.bearing
                away, left = (
                    view.distance - still.distance * math.cos(angle),
                    still.distance * math.sin(angle),
                )
                velocity = Velocity(away / (now - then), left / (now - then))
            self._measured = now, view, velocity
        return velocity

    def view(self) -> View | None:
        return view_of(self.tracker, self.focal)


def view_of(tracker: Tracker, focal: float) -> View | None:
    """The target in the newest frame, in the predictor's terms."""
    seen = tracker.seen
    if seen is None:
        return None
    return View(bearing_of(seen.x, focal), seen.distance, seen.rotation, tracker.viewpoint)
