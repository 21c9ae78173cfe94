"""A policy: one seed's learner, with all that running or resuming it needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.checks import several, whole
from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.history import COLUMNS, History, as_history, as_table, stored_history
from tlrl_embedded.learning.learner import MAX_ACTIONS, Learner
from tlrl_embedded.learning.methods import Method, Trainable
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.tasks.config import Config, parse_config


@dataclass
class Policy:
    """What one seed has learned, with its settings and the results of its episodes."""

    config: Config
    seed: int
    actions: tuple[str, ...]
    predictor: Predictor | None
    """None for the tasks that have no robot."""
    learner: Trainable | None
    """None for a method that keeps nothing."""
    history: History = field(default_factory=lambda: as_history([]))
    from_file: bool = False
    """Whether it was loaded, so that any code which it names is not yet trusted."""

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        """A snapshot that later learning leaves alone."""
        learned = self.method.store(self.learner)
        about = {
            "config": self.config.model_dump(mode="json"),
            "seed": self.seed,
            "actions": self.actions,
            "predictor": self.predictor and self.predictor.weights,
        }
        return Archive(
            {**learned.header, "policy": about}, {**learned.arrays, "history": as_table(self.history)}
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        archive = read_archive(path)
        if "policy" not in archive.header:
            raise ValueError(f"{path} names no task: it was saved by Learner.save, so name one with `task=`")
        try:
            about = archive.header["policy"]
            config = parse_config(about["config"], "its settings")
            actions = several("actions", about["actions"], str, MAX_ACTIONS)
            return cls(
                config,
                whole("seed", about["seed"], 0, 2**63 - 1),
                actions,
                None if config.robot is None else Predictor(about["predictor"]),
                config.chosen_method.restore(archive, len(actions), config.method_settings),
                stored_history(archive.arrays["history"]),
                from_file=True,
            )
        except KeyError as error:
            raise ValueError(f"{path} is damaged: {error} is missing") from error
        except (OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error

    @classmethod
    def of(cls, learner: Learner, config: Config) -> Self:
        """For a learner that was trained in a loop of the user's own, with these settings."""
        kinds = {
            getattr(config.method_named(name), "kind", None): name
            for name in [*reversed(config.methods), config.method]
        }
        if type(learner) not in kinds:
            raise ValueError(f"{config.task} cannot be played by a {type(learner).__name__}")
        config = config.updated(
            {"method": kinds[type(learner)], "tuning": config.tuning | learner.tuning}, "the learner"
        )
        predictor = config.new_predictor(0)
        with config.simulated().open(predictor) as environment:
            if learner.actions != len(environment.actions):
                raise ValueError(
                    f"the learner has {learner.actions} actions, and {config.task} {len(environment.actions)}"
                )
            policy = cls(config, 0, tuple(environment.actions), predictor, learner)
            policy.check_task(environment)
        return policy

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

    @property
    def method(self) -> Method:
        return self.config.chosen_method

    def greedy(self, environment: Environment) -> Player:
        """How it acts when it is not learning."""
        return self.method.greedy(self.learner, environment)

    def record(self, rows: History) -> None:
        """Adds episodes to the history, whose room grows by doubling."""
        done, room = len(self.history), self.history.base
        if not (isinstance(room, np.ndarray) and room.dtype == COLUMNS and len(room) >= done + len(rows)):
            room = np.empty(min(2 * done, self.config.episodes) + len(rows), COLUMNS)
            room[:done] = self.history
        room[done : done + len(rows)] = rows
        self.history = room[: done + len(rows)]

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
        if self.axes is not None:
            config.check_trained_with(self.config)


def _meaning(axis: Axis) -> str:
    """What must match. A policy may cut a range in its own way, but it cannot gain labels."""
    unseen = "" if axis.unseen is None else f" unseen at {axis.unseen:g}"
    return axis.name + unseen + (f" with {axis.bins} labels from {axis.low:g}" if axis.discrete else "")
