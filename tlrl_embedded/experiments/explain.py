"""Shows what a saved policy has learned: as attention maps, or as rules in JSON, text and C."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tlrl_embedded.control.callback import Callback
from tlrl_embedded.experiments.attention_maps import draw_explanation
from tlrl_embedded.experiments.reaction import draw_reaction
from tlrl_embedded.learning.attention import Attention, map_attention
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.partner_model import ModelLearner
from tlrl_embedded.model.files import write_atomically
from tlrl_embedded.rules.c_header import as_c_header
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.rules.wording import as_text
from tlrl_embedded.runs.evaluation import configure_evaluation, evaluate_policy
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import RulePolicy, holds_bare_learner

MORE_PICTURES: dict[str, Callable[[Any, Any], None]] = {ModelLearner.KIND: draw_reaction}
"""What a kind of learner shows beside its maps."""


class Report(NamedTuple):
    episodes: int
    agreement: float
    success_rate: float
    policy_success_rate: float
    mean_steps: float
    policy_mean_steps: float


def distil(
    path: Path, most_rules: int, options: Mapping[str, Any], callback: Callback
) -> tuple[RulePolicy, Report]:
    """Always in the simulator. `options` may hold the task, the seed, and the episodes to judge on."""
    policy = Policy.load(path)
    if not policy.method.deliberate:
        raise ValueError(f"a {policy.config.method} policy follows no rules")
    config = configure_evaluation(policy, {**options, "on": "sim"}, None, {})
    with config.open(policy.predictor) as environment:
        policy.check_task(environment)
        rules, agreement = config.distil(
            environment, policy.greedy(environment), most_rules, callback.on_progress
        )
    distilled = RulePolicy.distilled(rules, config, policy, path)
    ours, theirs = evaluate_policy(distilled, config), evaluate_policy(policy, config)
    return distilled, Report(
        config.episodes, agreement, ours.success_rate, theirs.success_rate, ours.mean_steps, theirs.mean_steps
    )


def save(policy: RulePolicy, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, policy.document(path.parent).as_json().encode())
    export(policy.rules, path)


def export(rules: RuleList, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text, header = exports_of(path)
    write_atomically(text, as_text(rules).encode())
    write_atomically(header, as_c_header(rules).encode())


def exports_of(path: Path) -> tuple[Path, Path]:
    """The text and the C header that go with a JSON file."""
    return path.with_suffix(".txt"), path.with_suffix(".h")


def draw_attention(path: Path, x: str | None, y: str | None, layer: int, picture: Path) -> Attention:
    """`path` is from a run or from `Learner.save`. Layers count from 0."""
    if not holds_bare_learner(path):
        policy = Policy.load(path)
        if not isinstance(policy.learner, Learner):
            kind = policy.config.task if policy.learner else policy.config.method
            raise ValueError(f"{path} is a {kind} policy, which has no layers to draw; try --rules")
        learner, actions = policy.learner, policy.actions
        title = f"{policy.config.task}: {policy.config.method} after {len(policy.history):,} episodes"
    else:
        learner, title = Learner.load(path), path.name
        actions = tuple(f"action {number}" for number in range(learner.actions))
    if layer >= len(learner.layers):
        raise ValueError(f"--layer must be from 1 to {len(learner.layers)} for this policy, not {layer + 1}")
    attention = map_attention(learner, x, y)
    more = MORE_PICTURES.get(learner.KIND)
    draw_explanation(attention, layer, actions, title, picture, more and partial(more, learner))
    return attention
