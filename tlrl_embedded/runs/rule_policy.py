"""Rules as a policy: their file carries all that running them needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tlrl_embedded.learning.archive import read_archive
from tlrl_embedded.learning.episodes import Environment, Player
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.rules.document import Document
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks import DEFAULT_METHOD
from tlrl_embedded.tasks.config import Config, parse_config

# The command line alone says where and for how long rules run.
_NOT_STORED = {"task", "on", "episodes", "seed", "seeds", "robot_file", "record", "record_mb"}


@dataclass(kw_only=True)
class RulePolicy(Policy):
    rules: RuleList
    upper_layer: Path | None = None
    """For a hierarchical task, the file of the policy whose lower layer the rules replace."""

    @classmethod
    def distilled(cls, rules: RuleList, config: Config, source: Policy, path: Path) -> Self:
        """The rules that were distilled from the policy in `path`."""
        learner, upper_layer = (source.learner, path) if config.hierarchical else (None, None)
        return cls(config, 0, source.actions, source.predictor, learner, rules=rules, upper_layer=upper_layer)

    @classmethod
    def read(cls, path: Path) -> Self:
        document = Document.read(path)
        try:
            rules = document.rule_list()
            for key in sorted(_NOT_STORED & document.settings.keys()):
                raise ValueError(f"settings cannot hold {key!r}")
            config = parse_config(
                {"method": DEFAULT_METHOD, **document.settings, "task": document.task}, "task and settings"
            )
            if config.hierarchical != (document.upper_layer is not None):
                raise ValueError(
                    f"rules for {config.task} name {'a' if config.hierarchical else 'no'} upper_layer"
                )
            if document.upper_layer is not None:
                return cls._below(path.parent / document.upper_layer, rules, config)
            predictor = None if config.robot is None else Predictor(document.predictor or [])
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        return cls(config, 0, tuple(rules.actions), predictor, None, from_file=True, rules=rules)

    @classmethod
    def _below(cls, upper_layer: Path, rules: RuleList, config: Config) -> Self:
        if not upper_layer.is_file():
            raise ValueError(f"its upper_layer, {upper_layer}, is missing; keep the two files together")
        source = Policy.load(upper_layer)
        if source.config.task != config.task:
            raise ValueError(f"its upper_layer, {upper_layer}, is no policy for {config.task}")
        config = source.config.model_copy(update={config.table: getattr(config, config.table)})
        source.check_settings(config)
        config.obey(rules, source.learner)  # It refuses rules that do not fit.
        return cls.distilled(rules, config, source, upper_layer)

    def document(self, folder: Path) -> Document:
        """For a file in `folder`."""
        settings = self.config.model_dump(mode="json", exclude=_NOT_STORED, exclude_none=True)
        if self.method.adapter is None:  # Any other method's rules are in the task's own axes and actions.
            del settings["method"]
        settings["tuning"] = {
            key: value for key, value in self.config.tuning.items() if key in self.config.own_keys
        }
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

    def greedy(self, environment: Environment) -> Player:
        return self.config.obey(self.rules, self.learner)

    def check_task(self, environment: Environment) -> None:
        super().check_task(environment)
        for ours, theirs in zip(self.axes, environment.axes, strict=True):
            if ours.unit and ours.unit != theirs.unit:
                raise ValueError(f"the rules have {ours.name} in {ours.unit!r}, the task in {theirs.unit!r}")


def holds_rules(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def load_policy(path: Path) -> Policy:
    return RulePolicy.read(path) if holds_rules(path) else Policy.load(path)


def policy_file(path: Path) -> Path:
    """A run's folder stands for its policy."""
    return path / "policy.npz" if path.is_dir() else path


def holds_bare_learner(path: Path) -> bool:
    """Whether it was written by `Learner.save`, and so names no task."""
    return not holds_rules(path) and "policy" not in read_archive(path).header
