"""A rule list as JSON that a person can edit."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from tlrl_embedded.learning.checks import distinct
from tlrl_embedded.learning.learner import MAX_ACTIONS, MAX_AXES
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.model.files import read_limited
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.rules.rule_list import MAX_CONDITIONS, MAX_RULES, ListRule, RuleList
from tlrl_embedded.rules.wording import index_of, parse_condition, phrase

FORMAT, VERSION = "tlrl-rules", 1
MAX_MEBIBYTES = 4


class _Axis(Settings):
    name: str
    unit: str = ""
    low: float
    high: float
    bins: int
    unseen: float | None = Field(default=None, gt=-3e38, lt=3e38)
    discrete: bool = False


class Document(Settings):
    format: str
    version: int
    task: str
    rules: list[Any] = Field(max_length=MAX_RULES - 1)
    otherwise: str
    actions: list[str] = Field(min_length=1, max_length=MAX_ACTIONS)
    axes: list[_Axis] = Field(min_length=1, max_length=MAX_AXES)
    upper_layer: str | None = None
    """For a hierarchical policy, the policy file that picks the goals, relative to this one."""
    settings: dict[str, Any] = Field(default_factory=dict)
    predictor: list[list[float]] | None = None

    @classmethod
    def of(cls, rules: RuleList, **about: Any) -> Self:
        return cls(
            format=FORMAT,
            version=VERSION,
            rules=[
                {"if": [phrase(each, rules.axes) for each in conditions], "then": rules.actions[action]}
                for conditions, action in rules.rules
            ],
            otherwise=rules.actions[rules.otherwise],
            actions=list(rules.actions),
            axes=[_Axis(**asdict(axis)) for axis in rules.axes],
            **about,
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        data = read_limited(path, MAX_MEBIBYTES, "a file of rules")
        try:
            values = json.loads(data, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} cannot be read as JSON: {error}") from error
        if not isinstance(values, dict) or values.get("format") != FORMAT:
            raise ValueError(f'{path} lacks "format": "{FORMAT}"; `tlrl explain --rules` writes such files')
        if values.get("version", VERSION) != VERSION:
            raise ValueError(
                f"{path} has version {values['version']!r}, and this tlrl reads the number {VERSION}"
            )
        return cls.parse(values, str(path))

    def rule_list(self) -> RuleList:
        axes = [Axis(**axis.model_dump()) for axis in self.axes]
        distinct("the axes' names", (axis.name for axis in axes))
        distinct("the actions", self.actions)
        empty = RuleList(axes, self.actions, [], index_of(self.otherwise, self.actions, "action"))
        rules = []
        for number, entry in enumerate(self.rules, 1):
            try:
                rules.append(_decision(entry, empty))
            except ValueError as error:
                raise ValueError(f"rule {number}: {error}") from error
        return replace(empty, rules=rules)

    def as_json(self) -> str:
        """A line for each rule, axis and group of settings."""
        values = self.model_dump(mode="json", exclude_defaults=True)
        return _spread(values, levels=3) + "\n"


def _decision(entry: Any, rules: RuleList) -> ListRule:
    for key in entry if isinstance(entry, dict) else ():
        index_of(key, ["if", "then"], "key")
    match entry:
        case {"if": list(texts), "then": str(action)} if all(isinstance(text, str) for text in texts):
            if not 1 <= len(texts) <= MAX_CONDITIONS:
                raise ValueError(f"it needs 1 to {MAX_CONDITIONS} conditions, and has {len(texts)}")
            conditions = tuple(parse_condition(text, rules.axes) for text in texts)
            return ListRule(conditions, index_of(action, rules.actions, "action"))
    raise ValueError('write it as {"if": ["CONDITION", ...], "then": "ACTION"}')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    distinct("an object's keys", (key for key, _ in pairs))
    return dict(pairs)


def _spread(value: Any, levels: int, indent: str = "") -> str:
    """An object gets a line for each key, down to `levels`; a list, one for each object or list in it."""
    inner = indent + "  "
    if isinstance(value, Mapping) and value and levels:
        lines = [f"{json.dumps(key)}: {_spread(item, levels - 1, inner)}" for key, item in value.items()]
        brackets = "{}"
    elif isinstance(value, list) and value and levels and isinstance(value[0], dict | list):
        lines, brackets = [_spread(item, 0) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False)
    return brackets[0] + ",".join(f"\n{inner}{line}" for line in lines) + f"\n{indent}{brackets[1]}"
