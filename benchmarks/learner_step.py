"""Times one learning step, called from Python, beside the same step written by hand for numba.

    python benchmarks/learner_step.py

The numba step is specialised to two layers with the sizes compiled in, and checks nothing. Before
timing, both learn from one stream of observations and must arrive at the same tables.
"""

import math
import time

import numba
import numpy as np

from tlrl_embedded import Axis, Layer, Learner

ALPHA, GAMMA, EPSILON, OPTIMISM = 0.08, 0.9, 0.05, 0.007
STEPS, ROUNDS = 20_000, 60

# Bins of each axis, how many of the axes the small layer sees, actions.
CASES = {
    "3 axes, 3 actions": ((100, 4, 10), 2, 3),
    "12 axes, 9 actions": ((3, 3, 2, 2, 3, 2, 2, 2, 2, 2, 2, 2), 8, 9),
}


def make_learner(bins, small_axes, actions):
    axes = [Axis(f"x{i}", -1, 1, count) for i, count in enumerate(bins)]
    names = [axis.name for axis in axes]
    return Learner(axes, [Layer(names[:small_axes]), Layer(names)], actions, ALPHA, GAMMA, EPSILON, OPTIMISM)


def make_numba(bins, small_axes, actions):
    """Returns the step, its two tables, and its memory of the last cells and action."""

    @numba.njit
    def step(small, large, last, reward, observation):
        small_cell = large_cell = 0
        for i in range(len(bins)):
            index = min(max(int((observation[i] + 1.0) * (bins[i] / 2.0)), 0), bins[i] - 1)
            large_cell = large_cell * bins[i] + index
            if i < small_axes:
                small_cell = large_cell
        action = 0
        if np.random.random() < EPSILON:
            action = np.random.randint(actions)
        else:
            best, ties = -np.inf, 0
            for candidate in range(actions):
                value = small[small_cell, candidate] + large[large_cell, candidate]
                if value > best:
                    best, ties, action = value, 1, candidate
                elif value == best:
                    ties += 1
                    if np.random.randint(ties) == 0:
                        action = candidate
        following = small[small_cell, action] + large[large_cell, action] + OPTIMISM
        current = small[last[0], last[2]] + large[last[1], last[2]] + OPTIMISM
        change = ALPHA * (reward + GAMMA * following - current)
        small[last[0], last[2]] += change
        large[last[1], last[2]] += change
        last[0], last[1], last[2] = small_cell, large_cell, action
        return action

    small, large = (np.zeros((math.prod(bins[:count]), actions)) for count in (small_axes, len(bins)))
    return step, small, large, np.zeros(3, np.int64)


def check_same_learning(bins, small_axes, moves):
    """With one action the two random generators play no part."""
    learner = make_learner(bins, small_axes, 1)
    step, small, large, last = make_numba(bins, small_axes, 1)
    learner.start([-1] * len(bins))
    for reward, observation in moves:
        learner.step(reward, observation)
        step(small, large, last, reward, observation)
    for ours, theirs in zip(learner.tables, (small, large), strict=True):
        np.testing.assert_allclose(ours.ravel(), theirs.ravel())


def time_learner(learner, moves):
    began = time.process_time()
    for reward, observation in moves:
        learner.step(reward, observation)
    return time.process_time() - began


def time_numba(peer, moves):
    step, small, large, last = peer
    began = time.process_time()
    for reward, observation in moves:
        step(small, large, last, reward, observation)
    return time.process_time() - began


def main():
    rng = np.random.default_rng(0)
    print(f"CPU time of a step and its loop, best of {ROUNDS} alternating rounds of {STEPS:,} steps")
    print(f"{'case':20}{'observation':13}{'Learner':>10}{'numba':>10}{'speed-up':>10}")
    for case, (bins, small_axes, actions) in CASES.items():
        rewards, rows = rng.normal(size=STEPS).tolist(), rng.uniform(-1.1, 1.1, (STEPS, len(bins)))
        arrays = list(zip(rewards, rows, strict=True))
        tuples = list(zip(rewards, map(tuple, rows.tolist()), strict=True))
        lists = list(zip(rewards, rows.tolist(), strict=True))
        check_same_learning(bins, small_axes, arrays)
        learner, peer = make_learner(bins, small_axes, actions), make_numba(bins, small_axes, actions)
        learner.start(rows[0])
        # numba unboxes a list slowly, so its users would pass a tuple.
        for kind, ours, theirs in (
            ("array", arrays, arrays),
            ("tuple", tuples, tuples),
            ("list", lists, tuples),
        ):
            rounds = [(time_learner(learner, ours), time_numba(peer, theirs)) for _ in range(ROUNDS)]
            our_time, their_time = np.min(rounds, axis=0) / STEPS * 1e9
            print(f"{case:20}{kind:13}{our_time:7.0f} ns{their_time:7.0f} ns{their_time / our_time:9.1f}x")


if __name__ == "__main__":
    main()
