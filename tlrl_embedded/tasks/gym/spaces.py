"""Axes, layers and actions for a Gymnasium environment's spaces."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple
from numpy.typing import NDArray

from tlrl_embedded.learning.layout import ENTRY_BYTES
from tlrl_embedded.learning.learner import MAX_ACTIONS
from tlrl_embedded.learning.spaces import Axis, Layer

MAX_NUMBERS = 64
MAX_ACTION_DIMENSIONS = 3
ROLLOUT_STEPS = 3000
MARGIN = 0.25
"""Added to each estimated end, as a share of the span that the rollout saw."""
ABSURD_SPANS, ABSURD_BOUND = 100, 1e9
"""A declared bound this far from all that the rollout saw, or this large, says nothing of the range."""
TILINGS, MAX_BINS, MIN_BINS, AXES_PER_LAYER = 8, 8, 3, 8
TABLE_BYTES = 2**25
TOTAL_WEIGHT = 4
"""Weights multiply the step size, and the paper's alpha is too timid for these tasks."""


class Number(NamedTuple):
    """One number of an observation, as its space declares it."""

    name: str
    low: float
    high: float
    labels: int = 0
    """How many, if it is not continuous."""


class Transition(NamedTuple):
    observation: list[float]
    reward: float
    terminated: bool


def actions_of(space: Space[Any], levels: int) -> dict[str, Any]:
    """What to give the environment, by the action's name. A Box gets every combination of its levels."""
    if isinstance(space, Discrete):
        _check_count(int(space.n))
        return {str(action): action for action in range(space.start, space.start + space.n)}
    if not isinstance(space, Box):
        raise ValueError(
            f"its actions are a {type(space).__name__}, and only Discrete and Box will do; "
            "wrap it to offer a few choices"
        )
    if not 1 <= space.low.size <= MAX_ACTION_DIMENSIONS:
        raise ValueError(
            f"its actions have {space.low.size} dimensions, and a grid can have 1 to "
            f"{MAX_ACTION_DIMENSIONS}; wrap it to offer a few choices"
        )
    if not space.is_bounded():
        raise ValueError("its actions have no bounds to spread levels between; wrap it to give them some")
    shares = np.arange(levels)[:, None] / (levels - 1)
    # From both ends, so that the ends and the middle of an even range are exact.
    grid = space.low.ravel() * shares[::-1] + space.high.ravel() * shares
    grid = grid if np.issubdtype(space.dtype, np.floating) else grid.round()
    sides = [np.unique(side) for side in grid.astype(space.dtype).T]
    _check_count(math.prod(map(len, sides)))
    return {_action_name(point): np.reshape(point, space.shape) for point in product(*sides)}


def flattener(space: Space[Any]) -> Callable[[Any], list[float]]:
    """A function from an observation to its numbers, in the order of the axes."""
    if not isinstance(space, Tuple | Dict):
        return lambda observation: np.asarray(observation, dtype=float).ravel().tolist()
    parts = [(key, flattener(part)) for key, part in _keyed(space.spaces)]
    return lambda observation: [number for key, flatten in parts for number in flatten(observation[key])]


def axes_of(env: gymnasium.Env[Any, Any], actions: int, ranges: Mapping[str, Sequence[float]]) -> list[Axis]:
    numbers = list(_numbers_of(env.observation_space))
    if not 1 <= len(numbers) <= MAX_NUMBERS:
        raise _too_many(len(numbers))
    names = [number.name for number in numbers if not number.labels]
    for name in sorted(ranges.keys() - names):
        raise ValueError(
            f"gym.ranges has no {name!r}; the axes with a range are: {', '.join(names) or 'none'}"
        )
    if len(ranges) < len(names):
        ranges = {**_estimate_ranges(env, numbers), **ranges}
    bins = _mesh([number.labels for number in numbers], actions)[1]
    return [
        Axis(name, low, low + labels, labels, discrete=True)
        if labels
        else Axis(name, ranges[name][0], ranges[name][1], bins)
        for name, low, _, labels in numbers
    ]


def layers_of(axes: Sequence[Axis], actions: int) -> list[Layer]:
    """A coarse and a fine tile coding over all the axes, or else one over each half-overlapping group."""
    names, labels = [axis.name for axis in axes], [axis.bins * axis.discrete for axis in axes]
    groups = _groups(len(axes), _mesh(labels, actions)[0])
    tilings = 1 if all(labels) else TILINGS
    if len(groups) > 1:
        return [Layer(names[group], TOTAL_WEIGHT / len(groups), tilings=tilings) for group in groups]
    fine = Layer(names, TOTAL_WEIGHT / 2, tilings=tilings)
    coarse = replace(fine, bins=[None if axis.discrete else (axis.bins + 1) // 2 for axis in axes])
    return [fine] if all(labels) else [coarse, fine]


def random_play(env: gymnasium.Env[Any, Any]) -> Iterator[Transition]:
    """From one fixed seed, so that every seed of every run sees the same. A reset counts as paying 0."""
    flatten = flattener(env.observation_space)
    env.action_space.seed(0)
    yield Transition(flatten(env.reset(seed=0)[0]), 0.0, False)
    for _ in range(ROLLOUT_STEPS):
        observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
        yield Transition(flatten(observation), float(reward), bool(terminated))
        if terminated or truncated:
            yield Transition(flatten(env.reset()[0]), 0.0, False)


def _check_count(actions: int) -> None:
    if actions > MAX_ACTIONS:
        raise ValueError(f"it has {actions:,} actions, and the limit is {MAX_ACTIONS:,}")


def _action_name(point: Sequence[float]) -> str:
    levels = ", ".join(np.format_float_positional(np.float32(level), trim="-") for level in point)
    return levels if len(point) == 1 else f"({levels})"


def _keyed(parts: Mapping[Any, Space[Any]] | Sequence[Space[Any]]) -> list[tuple[Any, Space[Any]]]:
    return list(parts.items() if isinstance(parts, Mapping) else enumerate(parts))


def _numbers_of(space: Space[Any], name: str = "") -> Iterator[Number]:
    """Each is named by the keys and places that lead to it, joined by underscores."""
    if isinstance(space, Tuple | Dict):
        for key, part in _keyed(space.spaces):
            yield from _numbers_of(part, _joined(name, key))
        return
    low, high, labels = _declared(space)
    if low.size > MAX_NUMBERS:
        raise _too_many(low.size)
    if isinstance(space, Discrete) or (name and low.size == 1):
        names = [name or "state"]
    else:
        names = [_joined(name, place) for place in range(low.size)]
    yield from map(Number, names, low.ravel().tolist(), high.ravel().tolist(), labels.ravel().tolist())


def _declared(space: Space[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The least and the greatest value of each number, and its count of labels."""
    if isinstance(space, Box):
        return space.low, space.high, np.zeros(space.shape, int)
    if isinstance(space, Discrete | MultiDiscrete):
        start, labels = np.asarray(space.start), space.n if isinstance(space, Discrete) else space.nvec
    elif isinstance(space, MultiBinary):
        start, labels = np.zeros(space.shape, int), np.full(space.shape, 2)
    else:
        raise ValueError(
            f"its observations hold a {type(space).__name__}, and only Box, Discrete, MultiDiscrete, "
            "MultiBinary, Tuple and Dict will do"
        )
    return start, np.asarray(start + labels - 1), np.asarray(labels)


def _joined(name: str, key: object) -> str:
    # A dot in a name would read as a step of a setting's key.
    word = re.sub(r"\W+", "_", str(key))
    return f"{name}_{word}" if name else word if word and isinstance(key, str) else f"x{word}"


def _too_many(count: int) -> ValueError:
    return ValueError(
        f"its observations have {count:,} numbers, and tables can learn from 1 to {MAX_NUMBERS}, "
        "not from images; wrap it to give a few features"
    )


def _groups(count: int, size: int) -> list[slice]:
    starts = [*range(0, count - size, max(size // 2, 1)), count - size]
    return [slice(start, start + size) for start in starts]


def _mesh(labels: Sequence[int], actions: int) -> tuple[int, int]:
    """The most axes to a layer, and then the most bins to a continuous axis, that fit in TABLE_BYTES."""
    for size in range(min(len(labels), AXES_PER_LAYER), 0, -1):
        for bins in range(MAX_BINS, MIN_BINS - 1, -1):
            edges = [(count or bins) + 1 for count in labels]
            cells = sum(math.prod(edges[group]) for group in _groups(len(labels), size))
            if TILINGS * cells * actions * ENTRY_BYTES <= TABLE_BYTES:
                return size, bins
    return 1, MIN_BINS


def _estimate_ranges(env: gymnasium.Env[Any, Any], numbers: Sequence[Number]) -> dict[str, list[float]]:
    observations = np.array([transition.observation for transition in random_play(env)])
    if not np.isfinite(observations).all():
        raise ValueError("it gave an observation that is not finite")
    seen = np.array([observations.min(axis=0), observations.max(axis=0)])
    declared = np.array([(number.low, number.high) for number in numbers], dtype=float).T
    span = seen[1] - seen[0]
    absurd = (abs(declared) >= ABSURD_BOUND) | ((span > 0) & (abs(declared - seen) > ABSURD_SPANS * span))
    bounds = np.where(absurd, seen + np.outer([-MARGIN, MARGIN], span), declared)
    bounds += np.outer([-1, 1], bounds[0] == bounds[1])
    return {number.name: ends for number, ends in zip(numbers, bounds.T.tolist(), strict=True)}
