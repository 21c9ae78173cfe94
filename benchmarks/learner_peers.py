"""One SARSA step as the users of numba, NumPy, swiftsarsa and MushroomRL would write it.

Each has its sizes built in and checks nothing. Every axis spans -1 to 1. A function here returns
`run(moves)`, which learns from each reward and observation in turn, and the tables that it fills.
"""

import math
import random

import numba
import numpy as np

ALPHA, GAMMA, EPSILON, OPTIMISM = 0.08, 0.9, 0.05, 0.007
TRACE_DECAY, FAINTEST_TRACE = 0.9, 0.001
HORIZON = math.ceil(math.log(FAINTEST_TRACE, GAMMA * TRACE_DECAY))


def two_tables(bins, small_axes, actions):
    return [np.zeros((math.prod(bins[:count]), actions)) for count in (small_axes, len(bins))]


def strides_of(bins):
    return np.array([math.prod(bins[i + 1 :]) for i in range(len(bins))])


def calling(step):
    def run(moves):
        for reward, observation in moves:
            step(reward, observation)

    return run


def with_numba(bins, small_axes, actions, lists=False):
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

    small, large = two_tables(bins, small_axes, actions)
    last = np.zeros(3, np.int64)

    def run(moves):
        for reward, observation in moves:
            step(small, large, last, reward, observation)

    def run_lists(moves):
        for reward, observation in moves:
            step(small, large, last, reward, tuple(observation))  # It unboxes a list slowly.

    return run_lists if lists else run, (small, large)


def cell_finder(bins):
    scale, top, strides = np.array(bins) / 2, np.array(bins) - 1, strides_of(bins)
    return lambda observation: np.minimum(np.maximum((observation + 1) * scale, 0), top).astype(int) @ strides


def with_numpy(bins, small_axes, actions):
    """Ties go to the first action, which is quicker than drawing one."""
    small, large = two_tables(bins, small_axes, actions)
    cell_of, finer = cell_finder(bins), math.prod(bins[small_axes:])
    last_small = last_large = (0, 0)

    def step(reward, observation):
        nonlocal last_small, last_large
        cell = int(cell_of(observation))
        values = small[cell // finer] + large[cell]
        action = random.randrange(actions) if random.random() < EPSILON else int(values.argmax())
        current = small[last_small] + large[last_large] + OPTIMISM
        change = ALPHA * (reward + GAMMA * (values[action] + OPTIMISM) - current)
        small[last_small] += change
        large[last_large] += change
        last_small, last_large = (cell // finer, action), (cell, action)
        return action

    return calling(step), (small, large)


def mushroom_setting(states, actions):
    from mushroom_rl.core import MDPInfo
    from mushroom_rl.policy import EpsGreedy
    from mushroom_rl.utils.parameters import Parameter
    from mushroom_rl.utils.spaces import Discrete

    return MDPInfo(states, Discrete(actions), GAMMA, np.inf), EpsGreedy(Parameter(EPSILON)), Parameter(ALPHA)


def mushroom_run(agent, state, state_of):
    """The two calls that its `Core` makes in a step, with none of that loop's own work."""
    action = agent.draw_action(state)

    def run(moves):
        nonlocal state, action
        for reward, observation in moves:
            following = state_of(observation)
            agent.fit([(state, action, reward, following, False, False)])
            state, action = following, agent.draw_action(following)

    return run


def with_mushroom(bins, actions):
    """Its tabular SARSA has no layers, so it learns the large table alone."""
    from mushroom_rl.algorithms.value import SARSA
    from mushroom_rl.utils.spaces import Discrete

    agent, cell_of = SARSA(*mushroom_setting(Discrete(math.prod(bins)), actions)), cell_finder(bins)
    return mushroom_run(agent, np.array([0]), lambda x: np.array([cell_of(x)])), (agent.Q.table,)


def tile_coder(bins, tilings):
    """The same tiles as the Learner's, compiled, since a NumPy coder takes several microseconds."""
    paces = [pace for pace in range(1, 100) if math.gcd(pace, tilings) == 1][: len(bins)]
    shifts = np.outer(range(tilings), paces) % tilings / tilings

    @numba.njit
    def tiles_of(observation):
        tiles = np.arange(tilings)
        for i in range(len(bins)):
            scaled = min(max((observation[i] + 1.0) * (bins[i] / 2.0), 0.0), bins[i] - 1e-9)
            for tiling in range(tilings):
                tiles[tiling] = tiles[tiling] * (bins[i] + 1) + int(scaled + shifts[tiling, i])
        return tiles

    return tiles_of, tilings * math.prod(count + 1 for count in bins)


def traces_with_numba(bins, tilings, actions):
    """Replacing traces, in a ring of the latest steps' entries."""
    tiles_of, size = tile_coder(bins, tilings)
    fading = (GAMMA * TRACE_DECAY) ** np.arange(HORIZON)

    @numba.njit
    def step(table, ring, newest, reward, observation):
        tiles, values = tiles_of(observation), np.zeros(actions)
        for tile in tiles:
            for action in range(actions):
                values[action] += table[tile * actions + action]
        action = np.random.randint(actions) if np.random.random() < EPSILON else values.argmax()
        current, head = 0.0, newest[0]
        for entry in ring[head]:
            current += table[entry]
        error = reward + GAMMA * (values[action] / tilings + OPTIMISM) - (current / tilings + OPTIMISM)
        for age in range(HORIZON):
            change, row = ALPHA * error * fading[age], head - age
            for tiling in range(tilings):
                entry = ring[row, tiling]
                if age and entry == ring[head, tiling]:
                    ring[row, tiling] = -1
                elif entry >= 0:
                    table[entry] += change
        newest[0] = head = (head + 1) % HORIZON
        for tiling in range(tilings):
            ring[head, tiling] = tiles[tiling] * actions + action
        return action

    table, ring, newest = np.zeros(size * actions), np.full((HORIZON, tilings), -1), np.zeros(1, int)
    ring[0] = tiles_of(np.full(len(bins), -1.0)) * actions

    def run(moves):
        for reward, observation in moves:
            step(table, ring, newest, reward, observation)

    return run, (table,)


def traces_with_swiftsarsa(bins, tilings, actions, coded=False):
    """If `coded`, observations are lists of tiles already. Its traces are cut off where ours are.

    It learns by true online SARSA(lambda), and works on its step sizes even with their meta step at 0.
    """
    from swiftsarsa import SwiftSarsaBinaryFeatures

    tiles_of, size = tile_coder(bins, tilings)
    agent = SwiftSarsaBinaryFeatures(
        size, actions, TRACE_DECAY, ALPHA / tilings, 0, 1, 1, FAINTEST_TRACE, 1e-8
    )

    def run(moves):
        for reward, observation in moves:
            tiles = observation if coded else tiles_of(observation).tolist()
            values = agent.get_action_values(tiles)
            action = random.randrange(actions) if random.random() < EPSILON else values.index(max(values))
            agent.learn(tiles, reward, GAMMA, action)

    return run, ()


def traces_with_mushroom(bins, tilings, actions):
    from mushroom_rl.algorithms.value import SARSALambdaContinuous
    from mushroom_rl.approximators.parametric import LinearApproximator
    from mushroom_rl.features import Features
    from mushroom_rl.features.tiles import Tiles
    from mushroom_rl.utils.parameters import Parameter
    from mushroom_rl.utils.spaces import Box

    high = np.ones(len(bins))
    features = Features(tilings=Tiles.generate(tilings, list(bins), -high, high))
    shapes = {"input_shape": (features.size,), "output_shape": (actions,), "n_actions": actions}
    world, policy, _ = mushroom_setting(Box(-high, high), actions)
    agent = SARSALambdaContinuous(
        world, policy, LinearApproximator, Parameter(ALPHA / tilings), TRACE_DECAY, features, shapes
    )
    return mushroom_run(agent, -high, lambda observation: observation), ()
