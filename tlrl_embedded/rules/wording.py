"""Rules in words, and conditions back from them."""

import re
from collections.abc import Sequence
from reprlib import repr as brief

import numpy as np

from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.model.errors import hint
from tlrl_embedded.rules.rule_list import COMPARISONS, NOT_SEEN, SEEN, Clause, ListRule, RuleList

_LARGEST = float(np.finfo(np.float32).max)
_NAME = re.compile(r"[^<>=!]*?(?=\s?[<>=!]|\sis\s|$)", re.IGNORECASE)
_COMPARISON = re.compile(
    r"([<>=!]=|[<>])\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.DOTALL
)


def as_text(rules: RuleList) -> str:
    lines = [*(sentence(rule, rules) for rule in rules.rules), last_sentence(rules)]
    width = len(str(len(lines)))
    return "".join(f"{number:{width}}. {printable(line)}\n" for number, line in enumerate(lines, 1))


def sentence(rule: ListRule, rules: RuleList) -> str:
    conditions = " and ".join(phrase(condition, rules.axes) for condition in rule.conditions)
    return f"if {conditions} then {rules.actions[rule.action]}"


def last_sentence(rules: RuleList) -> str:
    return f"otherwise {rules.actions[rules.otherwise]}"


def phrase(condition: Clause, axes: Sequence[Axis]) -> str:
    axis = axes[condition.axis]
    if condition.test in (SEEN, NOT_SEEN):
        return f"{axis.name} {condition.test}"
    number = repr(condition.value + 0.0).removesuffix(".0")
    return " ".join(filter(None, [axis.name, condition.test, number, axis.unit]))


def printable(text: str) -> str:
    """A name cannot break a line or steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def parse_condition(text: str, axes: Sequence[Axis]) -> Clause:
    """The inverse of `phrase`. The unit may be left out."""
    names = [axis.name for axis in axes]
    # A name may hold anything, even an operator, so the known ones are tried first.
    known = [name for name in names if re.match(rf"{re.escape(name)}(\s*[<>=!]|\s+is\s)", text)]
    if known:
        name = max(known, key=len)
    else:
        text = " ".join(text.split())
        name = match[0] if (match := _NAME.match(text)) else text
    rest = text.removeprefix(name).strip()
    comparison, words = _COMPARISON.fullmatch(rest), " ".join(rest.lower().split())
    if not comparison and words not in (SEEN, NOT_SEEN):
        raise ValueError(
            f"cannot read {brief(text)}: write 'AXIS {SEEN}', 'AXIS {NOT_SEEN}', "
            f"or an axis, one of {' '.join(COMPARISONS)} and a number"
        )
    index = index_of(name, names, "axis")
    axis = axes[index]
    if not comparison:
        if axis.unseen is None:
            raise ValueError(f"{name!r} is always seen; compare it with a number")
        return Clause(index, words)
    test, value, unit = comparison[1], float(comparison[2]), comparison[3]
    if unit and unit != axis.unit.strip():
        expected = f"is in {axis.unit!r}" if axis.unit else "has no unit"
        raise ValueError(
            f"{brief(unit)} follows the number, but {name!r} {expected}; "
            "give each condition quotes of its own, and one number, as in 0.25"
        )
    if abs(value) > _LARGEST:
        raise ValueError(f"{comparison[2]:.20} is too large for a 32-bit float")
    if value == axis.unseen and (test == "==" or (test == "<=" and value < axis.low)):
        raise ValueError(f"no comparison holds while an axis is not seen; write '{name} {NOT_SEEN}'")
    return Clause(index, test, value)


def index_of(name: str, names: Sequence[str], kind: str) -> int:
    if name not in names:
        raise ValueError(f"there is no {kind} {brief(name)} ({hint(name, names)})")
    return names.index(name)
