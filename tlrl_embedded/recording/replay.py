"""Runs a recording through today's task, vision and policy, and finds where they decide otherwise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.recording.deciders import Decider, decider_for
from tlrl_embedded.recording.messages import DecisionMessage, ImageMessage, TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.runs.layering import configure
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.task import Task
from tlrl_embedded.vision.detector import Box, Detector

JPEG_TOLERANCE = 0.05
"""A frame's compression moves every detection a little: by this share of an axis, a state is the same."""


class Difference(NamedTuple):
    episode: int
    step: int
    seconds: float
    """Into the episode."""
    recorded: str
    today: str


@dataclass
class Comparison:
    decisions: int = 0
    states_differ: int = 0
    differences: list[Difference] = field(default_factory=list)


@dataclass
class Findings:
    episodes: int = 0
    ticks: int = 0
    frames: int = 0
    unchecked: int = 0
    """Decisions that follow a gap in their episode."""
    has_policy: bool = False
    cut_short: bool = False
    sightings: Comparison = field(default_factory=Comparison)
    """From the recorded sightings."""
    vision: Comparison = field(default_factory=Comparison)
    """From what today's vision finds in the recorded frames."""


class ReplayedTick(NamedTuple):
    """One tick, to be shown."""

    episode: int
    seconds: float
    frame: NDArray[Any] | None
    sighting: Sighting
    marks: dict[str, Box]
    action: str | None
    today: str | None
    """Another action, if today's differs."""


@contextmanager
def open_replay(
    recording: Recording,
    policy: Policy | None = None,
    robot: Path | None = None,
    task: str | None = None,
) -> Iterator["Replay"]:
    """By default with the recording's own policy, and for vision its own profile, under any `robot`."""
    config = configure(recording.config.simulated(), {"task": task}, None, {})
    profile = configure(config, {"task": task}, robot, {}).robot if robot else None
    predictor = (policy and policy.predictor) or recording.predictor
    own = policy is None
    policy = policy or recording.policy()
    with config.open(predictor) as environment:
        assert isinstance(environment, RobotEnvironment)
        recording.check_task([axis.name for axis in environment.axes], environment.actions)
        if policy is not None:
            policy.check_task(environment)
            policy.check_settings(config)
        decider = decider_for(policy, environment, own and recording.about.learning) if policy else None
        # A user's own eye is code that only the recording names.
        seeing = profile or (None if recording.profile.camera.own_eye else recording.profile)
        yield Replay(recording, environment, decider, own, seeing)


class Replay:
    """The robot moved by the recorded actions, so every decision is judged from the recorded past."""

    def __init__(
        self,
        recording: Recording,
        environment: RobotEnvironment,
        decider: Decider | None,
        own_policy: bool,
        seeing: Profile | None,
    ) -> None:
        self._recording, self._decider, self._seeing = recording, decider, seeing
        self._own_policy = own_policy
        self._new_task, self._profile = environment.new_task, environment.platform.profile
        self._spans = np.array([axis.high - axis.low for axis in environment.axes])
        self._names = recording.about.actions
        self._episode: int | None = None
        self.findings = Findings(has_policy=decider is not None)

    def run(self, show: Callable[[ReplayedTick], None] | None = None) -> Findings:
        frame = None
        for message in self._recording.messages(TickMessage, DecisionMessage, ImageMessage):
            if isinstance(message, ImageMessage):
                frame = self._recording.frame(message)
                continue
            assert isinstance(message, TickMessage | DecisionMessage)
            if message.episode != self._episode:
                self._begin(message.episode)
            self._unbroken &= message.serial == self._serial
            self._serial += 1
            if isinstance(message, DecisionMessage):
                self._decide(message)
            else:
                shown, frame = self._tick(message, frame), None
                if show is not None:
                    show(shown)
        self.findings.cut_short = self._recording.cut_short
        return self.findings

    def _begin(self, episode: int) -> None:
        self.findings.episodes += 1
        self._episode, self._serial, self._unbroken = episode, 0, True
        self._as_recorded, self._as_seen = self._new_task(), self._new_task()
        self._reflex, self._blocked = Reflex(self._profile), False
        self._detector: Detector | None = None
        self._started: float | None = None
        self._action: int | None = None
        self._today: str | None = None
        self._sighting: Sighting | None = None
        self._frame: NDArray[Any] | None = None
        self._marks: dict[str, Box] = {}
        self._saw = False

    def _tick(self, tick: TickMessage, frame: NDArray[Any] | None) -> ReplayedTick:
        self.findings.ticks += 1
        self.findings.frames += frame is not None
        self._started = tick.time if self._started is None else self._started
        self._seconds = tick.time - self._started
        reading, recorded = tick.reading.value(), tick.sighting.value()
        if frame is not None and self._seeing is not None:
            self._detector = self._detector or Detector(self._seeing)
            self._sighting = self._detector.detect(frame, recorded.time)
            self._frame, self._marks, self._saw = frame, self._detector.marks, True
        elif frame is not None or self._sighting is None or self._sighting.time != recorded.time:
            self._sighting, self._frame, self._marks, self._saw = recorded, frame, {}, False
        self._command(applied=tick.command is not None)
        self._as_recorded.sense(reading, recorded)
        self._as_seen.sense(reading, self._sighting)
        action = None if self._action is None else self._names[self._action]
        return ReplayedTick(
            tick.episode, self._seconds, self._frame, self._sighting, self._marks, action, self._today
        )

    def _command(self, applied: bool) -> None:
        """The task was also asked for the command that a person's stop refused, but for none after it."""
        if self._action is not None:
            command = self._as_recorded.command(self._action)
            self._blocked |= applied and self._reflex.apply(command, self._as_recorded.reading) is not command
            self._as_seen.command(self._action)
        if not applied:
            self._action = self._today = None

    def _decide(self, recorded: DecisionMessage) -> None:
        if recorded.after_break:
            self._command(applied=False)
        self._as_recorded.blocked = self._as_seen.blocked = self._blocked
        self._blocked = False
        self._action, self._today = recorded.action if self._started is not None else None, None
        if self._decider is not None:
            self._decider.follow(recorded)
        if recorded.action is None:
            return
        if not self._unbroken or self._started is None:
            self.findings.unchecked += 1
            return
        self._compare(self._as_recorded, recorded, self.findings.sightings, 0)
        # Without a frame the task must still be asked, since observing is part of how it keeps track.
        seen = self.findings.vision if self._saw else Comparison()
        self._compare(self._as_seen, recorded, seen, JPEG_TOLERANCE)

    def _compare(
        self, task: Task, recorded: DecisionMessage, comparison: Comparison, tolerance: float
    ) -> None:
        assert recorded.action is not None
        if recorded.step:
            task.judge()
        observation = task.observe()
        comparison.decisions += 1
        errors = np.abs(np.subtract(observation, recorded.observation))
        comparison.states_differ += not (errors <= tolerance * self._spans).all()
        if self._decider is None or (recorded.by_person and self._own_policy):
            return
        today = self._decider.choice(recorded, observation)
        if today != recorded.action:
            self._today, then = self._names[today], self._names[recorded.action]
            comparison.differences.append(
                Difference(recorded.episode, recorded.step, self._seconds, then, self._today)
            )
