"""A policy: one seed's learner, with all that running or resuming it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.checks import several, whole
from tlrl_embedded.learning.episodes import Environment, Result
from tlrl_embedded.learning.fixed import FixedAgent, RandomAgent
from tlrl_embedded.learning.learner import MAX_ACTIONS, Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.learning.team import Team
from tlrl_embedded.runs.config import Config

# The state vector is in shares of these, so a policy misreads a robot on which they differ.
_SCALES = (("camera", "view_deg"), ("neck", "range_deg"))
_SCALE_TOLERANCE = 0.2


@dataclass
class Policy:
    config: Config
    seed: int
    actions: tuple[str, ...]
    predictor: Predictor | None
    """None for the tasks that have no robot."""
    learner: Learner | Team | None
    """A Team for pursuit. Otherwise None for the methods that do not learn."""
    history: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, len(Result._fields))))
    """A Result for each episode so far."""

    def save(self, path: Path) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        """A snapshot that later learning leaves alone. An open episode is left out."""
        learned = Archive({}, {}) if self.learner is None else self.learner.to_archive()
        if isinstance(self.learner, Learner):
            learned.header["learner"]["episode"] = None
        about = {
            "config": self.config.model_dump(mode="json"),
            "seed": self.seed,
            "actions": self.actions,
            "predictor": self.predictor and self.predictor.weights,
        }
        return Archive({**learned.header, "policy": about}, {**learned.arrays, "history": self.history})

    @classmethod
    def load(cls, path: Path) -> Self:
        archive = read_archive(path)
        if "policy" not in archive.header:
            raise ValueError(
                f"{path} names no task: it was saved by Learner.save, so open it with Learner.load"
            )
        try:
            about = archive.header["policy"]
            config = Config.parse(about["config"], "its settings")
            actions = several("actions", about["actions"], str, MAX_ACTIONS)
            return cls(
                config,
                whole("seed", about["seed"], 0, 2**63 - 1),
                actions,
                None if config.robot is None else Predictor(about["predictor"]),
                _restored(archive, config, len(actions)),
                _checked_history(archive.arrays["history"]),
            )
        except KeyError as error:
            raise ValueError(f"{path} is damaged: {error} is missing") from error
        except (OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error

    @property
    def axes(self) -> Sequence[Axis] | None:
        """Those that it was fitted to, if it was fitted at all."""
        return None if self.learner is None else self.learner.axes

    def predictor_for(self, config: Config) -> Predictor | None:
        """Its own, unless the settings bring one that was fitted on the robot."""
        if config.robot and self.config.robot and config.robot.predictor != self.config.robot.predictor:
            weights = config.robot.predictor.weights
            return Predictor(weights) if weights else self.predictor
        return self.predictor

    def fixed_agent(self, environment: Environment) -> FixedAgent | Team:
        """How it acts when it is not learning."""
        if self.learner is not None:
            return self.learner.frozen()
        if self.config.method == "scripted":
            return FixedAgent(environment.script)
        return RandomAgent(len(self.actions))

    def check_task(self, environment: Environment) -> None:
        if self.actions != tuple(environment.actions):
            raise ValueError(f"the policy's actions {self.actions} are not the task's {environment.actions}")
        if self.axes is not None:
            ours, theirs = ([_meaning(axis) for axis in axes] for axes in (self.axes, environment.axes))
            if ours != theirs:
                raise ValueError(
                    f"the policy's axes ({', '.join(ours)}) are not the task's ({', '.join(theirs)})"
                )

    def check_settings(self, config: Config) -> None:
        """Refuses those under which the learner would misread its observations."""
        if self.axes is None:
            return
        if isinstance(self.learner, Team) and config.pursuit:
            self.learner.check_board(config.pursuit)
        if self.config.gym and config.gym and self.config.gym.ranges != config.gym.ranges:
            raise ValueError("a policy keeps the gym.ranges that it was trained with; train a new one")
        if (
            self.config.capture
            and config.capture
            and self.config.capture.offset_bins != config.capture.offset_bins
        ):
            raise ValueError(
                "a policy keeps the capture.offset_bins that it was trained with; train a new one"
            )
        for group, key in _SCALES if config.robot else ():
            ours, theirs = (getattr(getattr(c.robot, group), key) for c in (self.config, config))
            if abs(ours - theirs) > _SCALE_TOLERANCE * ours:
                raise ValueError(
                    f"the policy was trained with {group}.{key} = {ours:g} and this robot has {theirs:g}; "
                    "train a new one with this robot's profile"
                )


def _restored(archive: Archive, config: Config, actions: int) -> Learner | Team | None:
    if config.pursuit is not None:
        return Team.from_archive(archive, config.method, config.pursuit, config.tuning.for_learner())
    if not config.learns:
        return None
    learner = Learner.from_archive(archive)
    if learner.actions != actions or (learner.KIND == "efficient") != (config.method == "efficient"):
        raise ValueError("its learner is not for the method and the actions that it names")
    return learner


def _checked_history(history: NDArray[np.float64]) -> NDArray[np.float64]:
    if history.dtype != np.float64 or history.shape[1:] != (len(Result._fields),):
        raise ValueError(f"its history is not a table of {', '.join(Result._fields)}")
    steps, _, success, seconds = history.T
    if (
        not all(((column >= 0) & (column <= 2**53)).all() for column in (steps, seconds))
        or not np.isin(success, (0, 1)).all()
    ):
        raise ValueError("its history holds episodes that cannot have happened")
    return history


def _meaning(axis: Axis) -> str:
    """What must match. A policy may cut a range in its own way, but it cannot gain labels."""
    unseen = "" if axis.unseen is None else f" unseen at {axis.unseen:g}"
    return axis.name + unseen + (f" with {axis.bins} labels from {axis.low:g}" if axis.discrete else "")
