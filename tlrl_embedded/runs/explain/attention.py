"""Draws what a saved policy attends to and does."""

from pathlib import Path

from tlrl_embedded.learning.archive import read_archive
from tlrl_embedded.learning.attention import Attention, map_attention
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.runs.pictures.attention_maps import draw_explanation
from tlrl_embedded.runs.policy import Policy


def draw_attention(path: Path, x: str | None, y: str | None, layer: int, picture: Path) -> Attention:
    """`path` is from a run or from `Learner.save`. Layers count from 0."""
    if "policy" in read_archive(path).header:
        policy = Policy.load(path)
        if not isinstance(policy.learner, Learner):
            kind = "pursuit" if policy.learner else policy.config.method
            raise ValueError(f"{path} is a {kind} policy, which has no layers to draw; try --rules")
        learner, actions = policy.learner, policy.actions
        title = f"{policy.config.task}: {policy.config.method} after {len(policy.history):,} episodes"
    else:
        learner, title = Learner.load(path), path.name
        actions = tuple(f"action {number}" for number in range(learner.actions))
    if layer >= len(learner.layers):
        raise ValueError(f"--layer must be from 1 to {len(learner.layers)} for this policy, not {layer + 1}")
    attention = map_attention(learner, x, y)
    draw_explanation(attention, layer, actions, title, picture)
    return attention
