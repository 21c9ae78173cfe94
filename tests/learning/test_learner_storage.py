"""A learner that is saved, pickled or copied continues bit for bit."""

import copy
import pickle

import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.learning.archive import Archive, write_archive


def wander(learner, seed):
    rng = np.random.default_rng(seed)
    moves = zip(rng.normal(size=300), rng.uniform(-1, 1, (300, 3)), strict=True)
    return [(learner.step(reward, there), learner.act(-there)) for reward, there in moves]


@pytest.fixture
def learner():
    axes = [Axis("x", -1, 1 / 3, bins=30, unseen=-1), Axis("y", -1, 1, bins=20), Axis("unused", 0, 1, bins=2)]
    layers = [Layer(["x"], weight=0.7, alpha=0.3), Layer(["y", "x"], tilings=3)]
    learner = Learner(axes, layers, actions=4, alpha=0.1, gamma=0.8, epsilon=0.2, optimism=0.1, seed=5)
    learner.start((0, 0, 0))
    wander(learner, seed=0)
    return learner


def through_a_file(learner, path):
    learner.save(path)
    return Learner.load(path)


def through_a_larger_policy(learner, path):
    own = learner.to_archive()
    write_archive(path, Archive(own.header | {"task": "guidance"}, own.arrays | {"history": np.ones(3)}))
    return Learner.load(path)


@pytest.mark.parametrize("mid_episode", [True, False])
@pytest.mark.parametrize(
    "duplicate",
    [
        through_a_file,
        through_a_larger_policy,
        lambda learner, _: pickle.loads(pickle.dumps(learner)),
        lambda learner, _: copy.deepcopy(learner),
    ],
    ids=["file", "larger policy", "pickle", "deepcopy"],
)
def test_a_duplicate_continues_bit_for_bit(learner, duplicate, mid_episode, tmp_path):
    if not mid_episode:
        learner.terminate(1)
    twin = duplicate(learner, tmp_path / "policy.npz")
    assert (twin.axes, twin.layers, twin.in_episode) == (learner.axes, learner.layers, mid_episode)
    if not mid_episode:
        assert twin.start((0, 0, 0)) == learner.start((0, 0, 0))
    assert wander(twin, seed=1) == wander(learner, seed=1)
    assert [table.tobytes() for table in twin.tables] == [table.tobytes() for table in learner.tables]


def test_a_large_table_with_few_visited_cells_makes_a_small_file(tmp_path):
    learner = Learner([Axis(name, 0, 1, bins=100) for name in "xyz"], [Layer(["x", "y", "z"])], actions=8)
    learner.observe((1, 1, 1), 7, 1, None, terminated=True)
    assert through_a_file(learner, tmp_path / "policy.npz").tables[0][0, 99, 99, 99, 7] == 0.08 * (1 - 0.007)
    assert (tmp_path / "policy.npz").stat().st_size < 2000


@pytest.mark.parametrize(
    "damage",
    [
        lambda header, arrays: header.pop("gamma"),
        lambda header, arrays: header.update(axes=3),
        lambda header, arrays: header.update(actions=1),
        lambda header, arrays: header.update(streams=["1"]),
        lambda header, arrays: header.update(streams=["-1", "f" * 17]),
        lambda header, arrays: header["axes"][0].update(bins=2**26),
        lambda header, arrays: header["layers"][0].update(colour="red"),
        lambda header, arrays: header["episode"].update(action=4),
        lambda header, arrays: header["episode"].update(observation=[0]),
        lambda header, arrays: arrays.pop("learner/values"),
        lambda header, arrays: arrays["learner/values"].fill(np.nan),
        lambda header, arrays: arrays["learner/indices"].fill(10**9),
        lambda header, arrays: arrays.update({"learner/values": np.ones(1)}),
        lambda header, arrays: arrays.update({"learner/indices": arrays["learner/indices"] / 2}),
    ],
)
def test_a_damaged_learner_is_refused(learner, damage, tmp_path):
    archive = learner.to_archive()
    damage(archive.header["learner"], archive.arrays)
    write_archive(tmp_path / "policy.npz", archive)
    with pytest.raises(ValueError, match=r"policy\.npz: the saved learner is damaged"):
        Learner.load(tmp_path / "policy.npz")


def test_a_policy_without_a_learner_is_refused():
    with pytest.raises(ValueError, match="holds no learner"):
        Learner.from_archive(Archive({"method": "scripted"}, {}))
