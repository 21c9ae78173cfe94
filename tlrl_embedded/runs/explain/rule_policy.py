"""Rules as a policy: their file carries all that running them needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.learning.team import Team
from tlrl_embedded.rules.document import Document
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.explain.pursuit_rules import walking_by
from tlrl_embedded.runs.policy import Policy

# The command line alone says where and for how long rules run.
_NOT_STORED = {"task", "method", "on", "episodes", "seed", "seeds", "robot_file", "record", "record_mb"}


@dataclass(kw_only=True)
class RulePolicy(Policy):
    rules: RuleList
    upper_layer: Path | None = None
    """For pursuit, the file of the team that walks by the rules."""

    @classmethod
    def read(cls, path: Path) -> Self:
        document = Document.read(path)
        try:
            rules = document.rule_list()
            for key in sorted(_NOT_STORED & document.settings.keys()):
                raise ValueError(f"settings cannot hold {key!r}")
            config = Config.parse({**document.settings, "task": document.task}, "task and settings")
            if (config.pursuit is None) != (document.upper_layer is None):
                raise ValueError("rules for pursuit, and no others, name a policy file as their upper_layer")
            if document.upper_layer is not None:
                return cls._of_team(rules, config, path.parent / document.upper_layer)
            predictor = None if config.robot is None else Predictor(document.predictor or [])
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        return cls(config, 0, tuple(rules.actions), predictor, None, rules=rules)

    @classmethod
    def _of_team(cls, rules: RuleList, config: Config, upper_layer: Path) -> Self:
        if not upper_layer.is_file():
            raise ValueError(f"its upper_layer, {upper_layer}, is missing; keep the two files together")
        source = Policy.load(upper_layer)
        if not isinstance(source.learner, Team):
            raise ValueError(f"its upper_layer, {upper_layer}, is no policy for pursuit")
        config = source.config.model_copy(update={"pursuit": config.pursuit})
        team = walking_by(rules, source.learner)
        return cls(config, 0, source.actions, None, team, rules=rules, upper_layer=upper_layer)

    def document(self, folder: Path) -> Document:
        """For a file in `folder`."""
        settings = self.config.model_dump(mode="json", exclude=_NOT_STORED, exclude_none=True)
        settings["tuning"] = self.config.tuning.model_dump(include={"time_limit"}, exclude_none=True)
        return Document.of(
            self.rules,
            task=self.config.task,
            upper_layer=self.upper_layer and os.path.relpath(self.upper_layer.resolve(), folder.resolve()),
            settings=settings,
            predictor=self.predictor and self.predictor.weights,
        )

    @property
    def axes(self) -> Sequence[Axis]:
        return self.rules.axes if self.learner is None else self.learner.axes

    def fixed_agent(self, environment: Environment) -> FixedAgent | Team:
        return FixedAgent(self.rules.act) if self.learner is None else self.learner.frozen()

    def check_task(self, environment: Environment) -> None:
        super().check_task(environment)
        for ours, theirs in zip(self.axes, environment.axes, strict=True):
            if ours.unit and ours.unit != theirs.unit:
                raise ValueError(f"the rules have {ours.name} in {ours.unit!r}, the task in {theirs.unit!r}")


def holds_rules(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def load_policy(path: Path) -> Policy:
    return RulePolicy.read(path) if holds_rules(path) else Policy.load(path)
