"""A policy: one seed's learner, with all that running or resuming it needs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.archive import Archive, read_archive, write_archive
from tlrl_embedded.learning.episodes import Environment, Result
from tlrl_embedded.learning.fixed import FixedAgent, RandomAgent
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.config import Config

# The state vector is in shares of these, so a policy misreads a robot on which they differ.
_SCALES = (("camera", "view_deg"), ("neck", "range_deg"))
_SCALE_TOLERANCE = 0.2


@dataclass
class Policy:
    config: Config
    seed: int
    actions: tuple[str, ...]
    predictor: Predictor
    learner: Learner | None
    """None for the methods that do not learn."""
    history: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, len(Result._fields))))
    """A Result for each episode so far."""

    def save(self, path: Path) -> None:
        learned = Archive({}, {}) if self.learner is None else self.learner.to_archive()
        about = {
            "config": self.config.model_dump(mode="json"),
            "seed": self.seed,
            "actions": self.actions,
            "predictor": self.predictor.weights,
        }
        write_archive(
            path, Archive({**learned.header, "policy": about}, {**learned.arrays, "history": self.history})
        )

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
            return cls(
                config,
                int(about["seed"]),
                tuple(about["actions"]),
                Predictor(about["predictor"]),
                Learner.from_archive(archive) if config.learns else None,
                archive.arrays["history"].astype(float).reshape(-1, len(Result._fields)),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error

    def fixed_agent(self, environment: Environment) -> FixedAgent:
        """How it acts when it is not learning."""
        if self.learner is not None:
            return FixedAgent(self.learner.act)
        if self.config.method == "scripted":
            return FixedAgent(environment.script)
        return RandomAgent(len(self.actions))

    def check_task(self, environment: Environment) -> None:
        if self.actions != tuple(environment.actions):
            raise ValueError(f"the policy's actions {self.actions} are not the task's {environment.actions}")
        if self.learner is not None:
            ours, theirs = ([(a.name, a.unseen) for a in x.axes] for x in (self.learner, environment))
            if ours != theirs:
                raise ValueError(f"the policy's axes {dict(ours)} are not the task's {dict(theirs)}")

    def check_robot(self, robot: Profile) -> None:
        for group, key in _SCALES if self.learner is not None else ():
            ours, theirs = (getattr(getattr(profile, group), key) for profile in (self.config.robot, robot))
            if abs(ours - theirs) > _SCALE_TOLERANCE * ours:
                raise ValueError(
                    f"the policy was trained with {group}.{key} = {ours:g} and this robot has {theirs:g}; "
                    "train a new one with this robot's profile"
                )
