"""Runs a recording through today's task, vision and policy, and finds where they decide otherwise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Sighting
from tlrl_embedded.recording.deciders import Decider, decider_for
from tlrl_embedded.recording.messages import DecisionMessage, ImageMessage, TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.reenactment import Reenactment, reopened
from tlrl_embedded.runs.layering import configure
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.adapter import Adapter
from tlrl_embedded.tasks.environment import RobotEnvironment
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
    with reopened(recording, config, predictor, policy) as (recorded, today):
        if policy is not None:
            policy.check_settings(config)
        same_state = type(today.adapter) is type(recorded.adapter)
        decider = decider_for(policy, today, own and recording.about.learning, same_state) if policy else None
        # A user's own eye is code that only the recording names.
        seeing = profile or (None if recording.profile.camera.own_eye else recording.profile)
        yield Replay(recording, recorded, today.adapter, decider, own, seeing)


class Replay:
    """The robot moved by the recorded actions, so every decision is judged from the recorded past."""

    def __init__(
        self,
        recording: Recording,
        recorded: RobotEnvironment,
        adapter: Adapter,
        decider: Decider | None,
        own_policy: bool,
        seeing: Profile | None,
    ) -> None:
        """The decider meets the task through `adapter`, which need not be the recorded method's."""
        self._recording, self._decider, self._seeing = recording, decider, seeing
        self._own_policy = own_policy
        self._recorded, self._adapter = recorded, adapter
        self._spans = np.array([axis.high - axis.low for axis in recorded.axes])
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
        self._as_recorded, self._as_seen = Reenactment(self._recorded), Reenactment(self._recorded)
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
        self._as_recorded.tick(reading, recorded, tick.command is not None)
        self._as_seen.tick(reading, self._sighting, tick.command is not None)
        if tick.command is None:
            self._action = self._today = None
        action = None if self._action is None else self._names[self._action]
        return ReplayedTick(
            tick.episode, self._seconds, self._frame, self._sighting, self._marks, action, self._today
        )

    def _decide(self, recorded: DecisionMessage) -> None:
        self._action, self._today = recorded.action if self._started is not None else None, None
        if self._decider is not None:
            self._decider.follow(recorded)
        if not self._unbroken or self._started is None:
            self.findings.unchecked += recorded.action is not None
            return
        # Without a frame the task must still be asked, since observing is part of how it keeps track.
        self._as_recorded.decide(recorded)
        self._as_seen.decide(recorded)
        if recorded.action is not None:
            self._compare(self._as_recorded, recorded, self.findings.sightings, 0)
        if recorded.action is not None and self._saw:
            self._compare(self._as_seen, recorded, self.findings.vision, JPEG_TOLERANCE)

    def _compare(
        self, again: Reenactment, recorded: DecisionMessage, comparison: Comparison, tolerance: float
    ) -> None:
        comparison.decisions += 1
        errors = np.abs(np.subtract(again.observation(self._recorded.adapter), recorded.observation))
        comparison.states_differ += not (errors <= tolerance * self._spans).all()
        then = again.translated(recorded, self._adapter)
        if self._decider is None or then.action is None or (recorded.by_person and self._own_policy):
            return
        today = self._decider.choice(then, again.observation(self._adapter))
        if today != then.action:
            self._today, was = self._adapter.actions[today], self._adapter.actions[then.action]
            comparison.differences.append(
                Difference(recorded.episode, recorded.step, self._seconds, was, self._today)
            )
