"""SARSA(lambda) against hand-worked values, and against the textbook's dense replacing traces."""

import tracemalloc

import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner


def corridor(length=4, **settings):
    settings = {"alpha": 0.5, "gamma": 1, "optimism": 0, "trace_decay": 0.5} | settings
    return Learner([Axis("x", 0, length, bins=length)], [Layer(["x"])], actions=1, **settings)


def walk(learner, first, *places):
    learner.start([first])
    for place in places:
        learner.step(0, [place])


def learned(learner):
    return learner.tables[0].ravel().tolist()


def tiled(**settings):
    axes = [Axis("x", 0, 1, bins=4), Axis("y", 0, 1, bins=3)]
    layers = [Layer(["x"], weight=0.5, alpha=0.2), Layer(["x", "y"], tilings=8)]
    return Learner(axes, layers, actions=3, **{"gamma": 0.9, "trace_decay": 0.7} | settings)


def experience(steps):
    random = np.random.default_rng(0)
    return list(zip(random.normal(size=steps), random.random((steps, 2)), strict=True))


def test_a_reward_reaches_back_along_the_episode():
    learner = corridor()
    walk(learner, 0, 1, 2, 3)
    learner.terminate(16)
    assert learned(learner) == [1, 2, 4, 8]


def test_a_second_visit_replaces_the_trace_of_the_first():
    learner = corridor()
    walk(learner, 0, 1, 0, 2, 2)
    learner.terminate(16)
    assert learned(learner) == [2, 1, 8, 0]


@pytest.mark.parametrize("end", [Learner.abandon, lambda x: x.terminate(0), lambda x: x.truncate(0, [0])])
def test_traces_end_with_their_episode(end):
    learner = corridor()
    walk(learner, 0, 1)
    end(learner)
    walk(learner, 2, 3)
    learner.terminate(16)
    assert learned(learner) == [0, 0, 4, 8]


def test_an_observed_move_neither_uses_traces_nor_disturbs_them():
    learner = corridor()
    walk(learner, 0, 1)
    learner.observe([3], 0, 2, None, terminated=True)
    learner.terminate(16)
    assert learned(learner) == [4, 8, 0, 1]


@pytest.mark.parametrize(("trace_decay", "reach"), [(0, 1), (0.5, 10), (1, 1000)])
def test_traces_reach_only_so_far(trace_decay, reach):
    learner = corridor(1200, trace_decay=trace_decay)
    walk(learner, *range(1200))
    learner.terminate(1)
    assert np.flatnonzero(learned(learner)).tolist() == list(range(1200 - reach, 1200))


def test_tiled_layers_follow_dense_traces_exactly():
    learner, moves = tiled(), experience(400)
    weights, alphas = np.array([0.5] + [1 / 8] * 8), [0.2, 0.08]
    rates = np.repeat(alphas, [table.size for table in learner.tables])
    entries, traces = np.zeros((2, len(rates)))

    def q(used):
        return sum(weights * entries[used]) + learner.optimism

    used = learner._cells([0, 0]) + learner.start([0, 0])
    for reward, observation in moves:
        following = learner._cells(observation) + learner.step(reward, observation)
        traces *= 0.9 * 0.7
        traces[traces < 0.001] = 0
        traces[used] = 1
        entries += rates * (reward + 0.9 * q(following) - q(used)) * traces
        used = following
    assert np.concatenate([table.ravel() for table in learner.tables]).tolist() == entries.tolist()


@pytest.mark.parametrize("steps", [0, 3, 50])
def test_a_learner_saved_in_mid_episode_continues_bit_for_bit(steps, tmp_path):
    learner, moves = tiled(), experience(100)
    learner.start([0, 0])
    for move in moves[:steps]:
        learner.step(*move)
    learner.save(tmp_path / "policy.npz")
    loaded = Learner.load(tmp_path / "policy.npz")
    for move in moves[steps:]:
        assert loaded.step(*move) == learner.step(*move)
    assert [table.tobytes() for table in loaded.tables] == [table.tobytes() for table in learner.tables]


@pytest.mark.parametrize(
    ("trace_decay", "values"), [(0, [0, 0, 0, 8]), (1 / 64, [0, 0, 1 / 8, 8]), (1, [8] * 4)]
)
def test_a_copy_in_mid_episode_may_have_another_decay(trace_decay, values):
    learner = corridor()
    walk(learner, 0, 1, 2, 3)
    copy = learner.copy(trace_decay=trace_decay)
    copy.terminate(16)
    assert learned(copy) == values


@pytest.mark.parametrize("damage", [lambda x: x + 4, lambda x: x - 1, np.ravel, np.transpose, np.float64])
def test_damaged_traces_are_refused(damage):
    learner = corridor()
    walk(learner, 0, 1, 2)
    archive = learner.to_archive()
    archive.arrays["learner/traces"] = damage(archive.arrays["learner/traces"])
    with pytest.raises(ValueError, match="traces do not fit"):
        Learner.from_archive(archive)


def test_an_update_that_would_overflow_a_traced_entry_changes_nothing():
    learner = corridor(alpha=1)
    walk(learner, 0, 1)
    learner.observe([0], 0, 1e300, None, terminated=True)
    with pytest.raises(ValueError, match="past what the tables can hold"):
        learner.step(1e299, [2])
    learner.terminate(-1e300)
    assert learned(learner) == [5e299, -1e300, 0, 0]


def test_a_step_with_traces_allocates_nothing():
    learner = tiled()
    learner.start([0, 0])
    for move in experience(50):
        learner.step(*move)
    tracemalloc.start()
    learner.step(1.0, (0.5, 0.5))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak == 0


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="trace_decay must be a number from 0 to 1"):
        corridor(trace_decay=1.5)
    with pytest.raises(ValueError, match="lower trace_decay"):
        Learner([Axis("x", 0, 1, bins=1)], [Layer(["x"], tilings=256)] * 17, 1, gamma=1, trace_decay=1)
