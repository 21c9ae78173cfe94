"""A rule list as a C header that needs nothing else."""

import re
from collections.abc import Sequence

import numpy as np

from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.rules.wording import last_sentence, printable, sentence

_TEMPLATE = """\
/* Written by `tlrl explain --rules`. To change a rule, edit the JSON file and export it again. */
#ifndef TLRL_RULES_H
#define TLRL_RULES_H

/* Places in the state. */
enum {{
{axes}
    TLRL_AXES
}};

enum {{
    TLRL_NO_ACTION = -1,
{actions}
    TLRL_ACTIONS
}};

/* Returns TLRL_NO_ACTION if a value is NaN or infinite: stop the motors then. */
static inline int tlrl_rules_act(const float state[TLRL_AXES])
{{
    int axis;
    for (axis = 0; axis < TLRL_AXES; axis++)
        if (!(state[axis] >= -3.40282346e+38f && state[axis] <= 3.40282346e+38f))
            return TLRL_NO_ACTION;

{rules}
}}

#endif
"""
_LONGEST_NAME = 40  # with its prefix and suffix, within the 63 characters that C tells apart


def as_c_header(rules: RuleList) -> str:
    axes = _identifiers("TLRL_AXIS", [axis.name for axis in rules.axes])
    actions = _identifiers("TLRL_ACTION", rules.actions)
    body = []
    for number, rule in enumerate(rules.rules, 1):
        tests = (
            f"state[{axes[axis]}] {test} {_float(value)}" for axis, test, value in rules.comparisons(rule)
        )
        body += [
            _comment(f"{number}. {sentence(rule, rules)}"),
            "if ({})".format("\n        && ".join(tests)),
            f"    return {actions[rule.action]};",
        ]
    body += [_comment(f"{len(rules)}. {last_sentence(rules)}"), f"return {actions[rules.otherwise]};"]
    return _TEMPLATE.format(
        axes=_indented([f"{c}, {_comment(_about(axis))}" for c, axis in zip(axes, rules.axes, strict=True)]),
        actions=_indented([f"{c}, {_comment(name)}" for c, name in zip(actions, rules.actions, strict=True)]),
        rules=_indented(body),
    )


def _identifiers(prefix: str, names: Sequence[str]) -> list[str]:
    """If any two would be alike, each ends in its number."""
    words = [re.sub(r"[^A-Z0-9]+", "_", name.upper())[:_LONGEST_NAME].strip("_") for name in names]
    if len(set(words)) < len(words) or not all(words):
        words = [f"{word}_{number}".lstrip("_") for number, word in enumerate(words)]
    return [f"{prefix}_{word}" for word in words]


def _about(axis: Axis) -> str:
    unseen = "" if axis.unseen is None else f"; {_float(axis.unseen)} when not seen"
    return f"{axis.name}: {axis.low:g} to {axis.high:g} {axis.unit}".rstrip() + unseen


def _comment(text: str) -> str:
    """Nothing in `text` can close the comment, open another, or form a trigraph."""
    return "/* {} */".format(re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable(text)))


def _float(value: float) -> str:
    """The fewest digits that name this 32-bit float."""
    return f"{np.float32(value)!s}f"


def _indented(lines: Sequence[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)
