"""The efficient learner ignores the rewards' scale, and their offset if episodes have a fixed length."""

from functools import cache

import numpy as np
import pytest

from tlrl_embedded import Axis, EfficientLearner

STEPS = 50
LINE = [Axis("x", -1, 1, bins=8)]


def hold_a_point(agent, random, ending, scale, offset):
    """Each step costs the distance from 0. Returns the episode's return, before scale and offset."""
    x, total = random.uniform(-1, 1), 0.0
    action = agent.start([x])
    for step in range(1, STEPS + 1):
        x = min(max(x + 0.1 * (action - 1) + random.normal(0, 0.02), -1), 1)
        total, reward = total - abs(x), offset - scale * abs(x)
        if step < STEPS:
            action = agent.step(reward, [x])
    agent.terminate(reward) if ending == "terminated" else agent.truncate(reward, [x])
    return total


@cache
def returns_of_holding(*task):
    """While learning, and then frozen."""
    learner, random = EfficientLearner(LINE, actions=3), np.random.default_rng(0)
    return [[hold_a_point(agent, random, *task) for _ in range(20)] for agent in (learner, learner.frozen())]


@pytest.mark.parametrize("ending", ["terminated", "truncated"])
@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 100), (1, -100), (1, 0.5), (1e-6, 0), (1e6, 0), (0.01, 1000)]
)
def test_a_point_is_held_whatever_the_rewards_scale_and_offset(ending, scale, offset):
    learning, frozen = returns_of_holding(ending, scale, offset)
    assert (learning, frozen) == tuple(returns_of_holding(ending, 1, 0))
    assert np.mean(frozen) > -3.5  # The best policy gets about -2.5, and a random one -25.


def test_a_point_is_held_without_a_discount():
    learner, random = EfficientLearner(LINE, actions=3, gamma=1), np.random.default_rng(0)
    returns = [hold_a_point(learner, random, "terminated", 1, 100) for _ in range(20)]
    assert np.mean(returns[10:]) > -5


def walk_a_corridor(learner, step_reward, last_reward, length=20, limit=60):
    """Action 1 leads towards the end. Returns the actions."""
    cell, actions = 0, [learner.start([0])]
    while True:
        cell = max(cell + 2 * actions[-1] - 1, 0)
        if cell == length:
            learner.terminate(last_reward)
            return actions
        if len(actions) == limit:
            learner.truncate(step_reward, [cell])
            return actions
        actions.append(learner.step(step_reward, [cell]))


def corridor_learner():
    return EfficientLearner([Axis("cell", 0, 20, bins=20)], actions=2)


@pytest.mark.parametrize(("step_reward", "last_reward"), [(0, 1), (-1, -1)])
def test_a_far_goal_is_found_and_learned_alike_at_any_scale(step_reward, last_reward):
    learners = [corridor_learner() for _ in range(3)]
    walks = [
        [walk_a_corridor(learner, scale * step_reward, scale * last_reward) for _ in range(25)]
        for scale, learner in zip((1, 2.0**-30, 2.0**30), learners, strict=True)
    ]
    assert walks[0] == walks[1] == walks[2]
    assert len(walks[0][-1]) < 60
    assert [learners[0].act([cell]) for cell in range(20)] == [1] * 20


@pytest.mark.parametrize(("reward", "leaves"), [(-1, True), (1, False)])
def test_the_offset_decides_where_an_episode_can_be_ended(reward, leaves):
    learner = corridor_learner()
    for _ in range(40):
        walk_a_corridor(learner, reward, reward, length=4)
    assert learner.act([3]) == leaves


def test_values_include_the_offset():
    learner = EfficientLearner([Axis("state", 0, 1, bins=1, discrete=True)], actions=2, gamma=0.5)
    action = learner.start([0])
    for _ in range(2000):
        action = learner.step(100 + action, [0])
    assert learner.values([0]) == pytest.approx([201, 202], abs=0.3)
    assert learner.layer_values([0]).sum(axis=0) == pytest.approx(learner.values([0]))


def test_a_prize_at_the_end_of_a_fixed_length_is_discounted_as_usual():
    learner = EfficientLearner([Axis("step", 0, 3, bins=3, discrete=True)], actions=1, gamma=0.5)
    for _ in range(200):
        learner.start([0])
        learner.step(0, [1])
        learner.step(0, [2])
        learner.terminate(8)
    assert [learner.values([step])[0] for step in range(3)] == pytest.approx([2, 4, 8], abs=0.05)
