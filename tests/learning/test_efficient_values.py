"""What the efficient learner's values come to. Every setting that matters is given, so none is a default."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tlrl_embedded import Axis, EfficientLearner, Layer
from tlrl_embedded.learning.efficient import automatic_layers

SETTINGS = {"alpha": 0.4, "gamma": 0.5, "epsilon": 0, "optimism": 1, "prior": 1, "replays": 600}


def tabular(states, actions, memory=10_000, **changes):
    axis = Axis("state", 0, states, bins=states, discrete=True)
    return EfficientLearner([axis], [Layer(["state"])], actions=actions, memory=memory, **SETTINGS | changes)


@pytest.mark.parametrize(
    ("point", "shares"),
    [
        ((0.75, 2.0), {(0, 0): 0.25, (1, 0): 0.25, (1, 1): 0.5}),
        ((1.25, 3.0), {(1, 0): 0.25, (1, 1): 0.5, (2, 1): 0.25}),
        ((0.5, 2.0), {(0, 0): 0.5, (1, 1): 0.5}),
        ((1.0, 0.0), {(1, 0): 1}),
        ((9.0, 9.0), {(2, 1): 1}),
        ((-9.0, 1.0), {(0, 0): 0.75, (0, 1): 0.25}),
    ],
)
def test_a_lesson_goes_to_the_corners_of_its_simplex(point, shares):
    axes = [Axis("x", 0, 2, bins=2), Axis("y", 0, 4, bins=1)]
    learner = EfficientLearner(axes, [Layer(["x", "y"])], actions=1, **SETTINGS)
    learner.observe(point, 0, 1.0, None, True)
    learner.plan()
    corners = learner.tables[0][0].sum(axis=-1)
    assert set(zip(*corners.nonzero(), strict=True)) == shares.keys()
    assert learner.values(point) == pytest.approx([sum(corners[at] * share for at, share in shares.items())])


def test_the_unseen_value_is_never_blended_with_seen_ones():
    learner = EfficientLearner([Axis("x", 0, 1, bins=2, unseen=-1)], [Layer(["x"])], actions=1, **SETTINGS)
    learner.observe([-1], 0, 1.0, None, True)
    assert learner.values([-1]) > 0
    assert [learner.values([x])[0] for x in (-2, -0.99, 0, 0.1, 1)] == [0] * 5


def test_a_chain_converges_to_its_discounted_rewards():
    """Action 1 goes on, and earns 8 at the end. Action 0 goes back to the start."""
    learner = tabular(3, 2)
    for state in list(range(3)) * 200:
        learner.observe([state], 0, 0.0, [0], False)
        learner.observe([state], 1, 8.0 * (state == 2), [state + 1], state == 2)
    values = [learner.values([state]) for state in range(3)]
    assert np.allclose(values, [[1, 2], [1, 4], [1, 8]], atol=0.05)


@pytest.mark.parametrize(("trace_decay", "reached"), [(0, 4), (0.7, 10)])
def test_lambda_returns_carry_a_late_reward_to_the_start_at_once(trace_decay, reached):
    """Without them, each of a move's four sweeps carries it one state back."""
    learner = tabular(10, 1, trace_decay=trace_decay)
    for state in range(10):
        learner.observe([state], 0, float(state == 9), [state + 1], state == 9)
    assert sum(learner.values([state])[0] > 0 for state in range(10)) == reached


def test_a_noisy_bandit_settles_at_each_arms_mean():
    learner = tabular(1, 2)
    rewards = np.random.default_rng(0).normal([1, -2], 3, (1000, 2))
    for pair in rewards:
        for arm, reward in enumerate(pair):
            learner.observe([0], arm, reward, None, True)
    assert learner.values([0]) == pytest.approx(rewards.mean(axis=0), abs=0.05)


def test_a_truncated_episode_goes_on_in_the_values_and_a_terminated_one_does_not():
    learner = tabular(2, 1)
    for _ in range(300):
        learner.start([0])
        learner.truncate(1.0, [0])
        learner.start([1])
        learner.terminate(1.0)
    assert [learner.values([0])[0], learner.values([1])[0]] == pytest.approx([2, 1], abs=0.02)


def test_optimism_tries_every_action_and_then_keeps_to_the_best():
    learner, chosen = tabular(1, 5), []
    for _ in range(200):
        chosen.append(learner.start([0]))
        learner.terminate(-0.1 if chosen[-1] == 3 else -1.0)
    assert set(chosen) == set(range(5))
    assert chosen[-50:] == [3] * 50


@pytest.mark.parametrize(("memory", "value"), [(100, -1), (10_000, 0.5)])
def test_a_lesson_lasts_as_long_as_the_memory_holds_it(memory, value):
    learner = tabular(1, 1, memory)
    for reward in [1.0] * 600 + [-1.0] * 200:
        learner.observe([0], 0, reward, None, True)
    assert learner.values([0]) == pytest.approx([value], abs=0.05)
    assert len(learner.to_archive().arrays["learner/moments"]) == min(memory, 800)


def test_layer_values_add_up_to_the_values():
    axes = [Axis("x", 0, 1, bins=3), Axis("y", 0, 1, bins=2, unseen=-1)]
    layers = [Layer(["x"]), Layer(["y"]), Layer(["x", "y"], bins=[5, None])]
    learner, random = EfficientLearner(axes, layers, actions=3, **SETTINGS), np.random.default_rng(1)
    for move in range(30):
        learner.observe(random.random(2), move % 3, random.normal(), [random.random(), -1], False)
    for point in (0.3, 0.6), (0.3, -1), (0, 0), (1, 1):
        assert learner.layer_values(point).sum(axis=0) == pytest.approx(learner.values(point))
    moved = learner.layer_values([0.3, 0.6]) != learner.layer_values([0.3, 0.1])
    assert moved.any(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize("count", [1, 2, 11, 64])
def test_automatic_layers_cover_every_axis_and_never_merge_labels(count):
    axes = [Axis("label", 0, 50, bins=50, discrete=True), *(Axis(f"x{i}", 0, 1, 9) for i in range(count))]
    assert {name for layer in automatic_layers(axes) for name in layer.axis_names} == {a.name for a in axes}
    learner = EfficientLearner(axes, actions=1, memory=10, **SETTINGS)
    learner.observe([20] + [0.5] * count, 0, 1.0, None, True)
    labelled = ["label" in layer.axis_names for layer in learner.layers]
    taught, neighbour = (learner.layer_values([label] + [0.5] * count)[labelled] for label in (20, 21))
    assert taught.all()
    assert not neighbour.any()


def shares_of(x):
    """Of the corners of two layers over 0 to 1, which have one bin and two."""
    return np.maximum(0, 1 - np.abs([x, x - 1, 2 * x, 2 * x - 1, 2 * x - 2]))


def replay(own, shared, memory, first, end, bounds, alpha, gamma, prior, trace_decay):
    """The equations of docs/methods.md, for the moves `memory[first:end]`."""
    visits = sum(
        np.outer(shares_of(x), np.eye(2)[action]) for x, action, _, _ in memory if action is not None
    )
    ahead = 0
    for age, (x, action, reward, terminal) in reversed(list(enumerate(memory))[first : end + 1]):
        shares = shares_of(x)
        values = shares @ (own + shared[:, None])
        best = values.max()
        if action is not None and age < end:
            error = reward + gamma * ahead * (not terminal) - values[action]
            evidence = visits[:, action] + prior
            own[:, action] += alpha * shares / evidence * (error - prior / evidence * own[:, action])
            shared += alpha * shares / (visits.sum(axis=1) + prior) * error
            best += trace_decay * error
        ahead = np.clip(best, *bounds / (1 - gamma))


EIGHTHS = st.integers(0, 8).map(lambda n: n / 8)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    moves=st.lists(st.tuples(st.integers(0, 1), st.integers(-3, 3), EIGHTHS, st.booleans()), max_size=20),
    rule=st.fixed_dictionaries(
        {
            "alpha": st.sampled_from([0.1, 0.45]),
            "gamma": st.sampled_from([0, 0.6, 0.9]),
            "prior": st.sampled_from([2, 5]),
            "trace_decay": st.sampled_from([0, 0.7]),
        }
    ),
    replays=st.integers(2, 4),
    capacity=st.integers(2, 12),
)
def test_replay_follows_its_equations(moves, rule, replays, capacity):
    layers = [Layer(["x"], bins=[1]), Layer(["x"])]
    learner = EfficientLearner(
        [Axis("x", 0, 1, bins=2)], layers, actions=2, replays=replays, memory=capacity, **rule
    )
    own, shared, memory, bounds, cursor, x = np.zeros((5, 2)), np.zeros(5), [], np.zeros(2), 0, 0.25
    # The first move ends an episode of unknown length, so the rewards have no baseline.
    for action, reward, following, terminal in [(0, 1, 0.5, True), *moves]:
        learner.observe([x], action, reward, [following], terminal)
        memory = [moment for moment in memory if moment[1] is not None] + [(x, action, reward, terminal)]
        memory += [(following, None, 0, False)] * (not terminal)
        cursor, memory = max(cursor - max(len(memory) - capacity, 0), 0), memory[-capacity:]
        bounds, x, left = np.array([min(bounds[0], reward), max(bounds[1], reward)]), following, replays
        while left:
            end = cursor or len(memory)
            cursor = max(end - left, 0)
            replay(own, shared, memory, cursor, end, bounds, **rule)
            left -= end - cursor
        for point in 0, 0.375, 0.5, 1:
            assert learner.values([point]) == pytest.approx(shares_of(point) @ (own + shared[:, None]))
