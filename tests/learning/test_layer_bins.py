import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner

AXES = [Axis("x", 0, 8, bins=8, unseen=-1), Axis("y", 0, 2, bins=2)]


def test_a_coarse_and_a_fine_layer_share_an_axis(tmp_path):
    layers = [Layer(["y", "x"], bins=[1, 2]), Layer(["x"])]
    learner = Learner(AXES, layers, actions=1, alpha=0.25, optimism=0)
    learner.observe([5.5, 0], 0, 1, None, True)
    learner.save(tmp_path / "learner.npz")
    loaded = Learner.load(tmp_path / "learner.npz")

    assert loaded.layers == tuple(layers)
    assert [table.shape for table in loaded.tables] == [(1, 1, 3, 1), (1, 9, 1)]
    values = np.ravel([loaded.values([x, 1]) for x in (-1, 3.9, 4, 5, 6, 99)])
    assert values.tolist() == [0, 0, 0.25, 0.5, 0.25, 0.25]


@pytest.mark.parametrize("bins", [[2], [2, 2, 2], [2, 0], [2, 1.5], [], 2, "22"])
def test_bins_must_be_a_whole_count_for_each_axis(bins):
    with pytest.raises(ValueError, match="bin"):
        Layer(["x", "y"], bins=bins)
