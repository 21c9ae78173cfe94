"""Axes and layers for a Gymnasium environment's spaces."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from tlrl_embedded.learning.layout import ENTRY_BYTES
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_NUMBERS = 64
ROLLOUT_STEPS = 3000
MARGIN = 0.25
"""Added to each estimated end, as a share of the span that the rollout saw."""
ABSURD_SPANS, ABSURD_BOUND = 100, 1e9
"""A declared bound this far from all that the rollout saw, or this large, says nothing of the range."""
TILINGS, MAX_BINS, MIN_BINS, AXES_PER_LAYER = 8, 8, 3, 8
TABLE_BYTES = 2**25
TOTAL_WEIGHT = 4
"""Weights multiply the step size, and the paper's alpha is too timid for these tasks."""


def axes_of(env: gymnasium.Env[Any, Any], actions: int, ranges: Mapping[str, Sequence[float]]) -> list[Axis]:
    space = env.observation_space
    if not isinstance(space, Box | Discrete):
        raise ValueError(f"its observations are a {type(space).__name__}, and only Box and Discrete will do")
    names = [f"x{number}" for number in range(space.low.size)] if isinstance(space, Box) else []
    if len(names) > MAX_NUMBERS:
        raise ValueError(
            f"its observations have the shape {space.shape}, and tables cannot learn from images or "
            f"from over {MAX_NUMBERS} numbers; wrap it to give a few features"
        )
    for name in sorted(ranges.keys() - names):
        raise ValueError(
            f"gym.ranges has no {name!r}; the axes with a range are: {', '.join(names) or 'none'}"
        )
    if isinstance(space, Discrete):
        return [Axis("state", int(space.start), int(space.start + space.n), int(space.n), discrete=True)]
    if len(ranges) < len(names):
        ranges = {**dict(zip(names, _estimate_ranges(env, space), strict=True)), **ranges}
    bins = _mesh(len(names), actions)[1]
    return [Axis(name, ranges[name][0], ranges[name][1], bins) for name in names]


def layers_of(axes: Sequence[Axis], actions: int) -> list[Layer]:
    """A coarse and a fine tile coding over all the axes, or else one over each half-overlapping group."""
    names = [axis.name for axis in axes]
    if axes[0].discrete:
        return [Layer(names, TOTAL_WEIGHT / 2)]
    groups = _groups(len(names), _mesh(len(names), actions)[0])
    if len(groups) == 1:
        fine = Layer(names, TOTAL_WEIGHT / 2, tilings=TILINGS)
        return [replace(fine, bins=[(axis.bins + 1) // 2 for axis in axes]), fine]
    return [Layer(names[group], TOTAL_WEIGHT / len(groups), tilings=TILINGS) for group in groups]


def _groups(count: int, size: int) -> list[slice]:
    starts = [*range(0, count - size, max(size // 2, 1)), count - size]
    return [slice(start, start + size) for start in starts]


def _mesh(count: int, actions: int) -> tuple[int, int]:
    """The most axes to a layer, and then the most bins to an axis, that fit in TABLE_BYTES."""
    for size in range(min(count, AXES_PER_LAYER), 0, -1):
        for bins in range(MAX_BINS, MIN_BINS - 1, -1):
            if (
                len(_groups(count, size)) * TILINGS * (bins + 1) ** size * actions * ENTRY_BYTES
                <= TABLE_BYTES
            ):
                return size, bins
    return 1, MIN_BINS


def _estimate_ranges(env: gymnasium.Env[Any, Any], space: Box) -> list[list[float]]:
    """From one fixed seed, so that every seed of every run gets the same axes."""
    env.action_space.seed(0)
    observations = [np.array(env.reset(seed=0)[0], dtype=float)]
    endings, rewards = 0, []
    for _ in range(ROLLOUT_STEPS):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        endings += terminated
        rewards.append(float(reward))
        observations.append(np.array(observation, dtype=float))
        if terminated or truncated:
            observations.append(np.array(env.reset()[0], dtype=float))
    if not np.isfinite(observations).all():
        raise ValueError("it gave an observation that is not finite")
    seen = np.array([np.min(observations, axis=0).ravel(), np.max(observations, axis=0).ravel()])
    declared = np.array([space.low.ravel(), space.high.ravel()], dtype=float)
    span = seen[1] - seen[0]
    absurd = (abs(declared) >= ABSURD_BOUND) | ((span > 0) & (abs(declared - seen) > ABSURD_SPANS * span))
    estimated = seen + np.outer([-MARGIN, MARGIN], span)
    bounds = np.where(absurd, estimated, declared)
    if endings and min(rewards) > 0:
        # Every step pays, so the task is to last: random play has already strayed as far as matters.
        bounds = np.where(span > 0, estimated.clip(*bounds), bounds)
    bounds += np.outer([-1, 1], bounds[0] == bounds[1])
    ranges: list[list[float]] = bounds.T.tolist()
    return ranges
