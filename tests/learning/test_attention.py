import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.learning.attention import map_attention, mean_attention

NAN = np.nan
AXES = [
    Axis("speed", 0, 4, 4),
    Axis("x", 0, 3, 3),
    Axis("phase", 0, 2, 2, discrete=True),
    Axis("idle", 0, 1, 9),
]
LAYERS = [Layer(["phase", "x"]), Layer(["phase", "x", "speed"])]


def taught(*lessons):
    """Each lesson adds a quarter of its error to both layers."""
    learner = Learner(AXES, LAYERS, actions=2, alpha=0.25, optimism=0)
    for speed, x, phase, action, reward in lessons:
        learner.observe([speed, x, phase, 0], action, reward, None, True)
    return learner


def test_dominance_is_the_share_of_speeds_at_which_the_first_layer_decides():
    # Layer 1 ends at (1, 0.75). Layer 2 adds (1, 0) at speed 0, and (0, 0.75) at speed 3, which overturns it.
    learner = taught((0, 2, 1, 0, 4), (3, 2, 1, 1, 3))
    streams = learner.to_archive().header
    attention = map_attention(learner)
    assert (attention.x.axis.name, attention.y.axis.name) == ("x", "phase")
    np.testing.assert_array_equal(attention.dominance[..., 0], [[NAN, NAN, NAN], [NAN, NAN, 0.75]])
    # Layer 2 alone is right at those two speeds, and tosses a coin at the others.
    assert attention.dominance[1, 2, 1] == 0.75
    assert attention.greedy[1, 2].tolist() == [0.75, 0.25]
    assert learner.to_archive().header == streams

    by_speed = map_attention(learner, x="speed", y="phase")
    np.testing.assert_array_equal(by_speed.dominance[..., 0], [[NAN] * 4, [1, 1, 1, 0]])


def test_a_mean_leaves_out_the_maps_with_no_preference():
    lessons = [(0, 0, 0, 0, 1), (0, 1, 0, 0, 1)], [(0, 0, 0, 1, 1)]
    mean = mean_attention([map_attention(taught(*each)) for each in lessons])
    np.testing.assert_array_equal(mean.greedy[0, :, 0], [0.5, 1, NAN])


def test_one_axis_with_an_unseen_value_is_mapped_at_its_finest_layers_bins():
    layers = [Layer(["x"]), Layer(["x"], bins=[4])]
    learner = Learner([Axis("x", 0, 1, 2, unseen=-1)], layers, actions=2)
    learner.observe([-1], 1, 1, None, True)
    attention = map_attention(learner)
    assert attention.y is None
    assert attention.x.points.tolist() == [-1, 0.125, 0.375, 0.625, 0.875]
    np.testing.assert_array_equal(attention.greedy[..., 1], [[1, NAN, NAN, NAN, NAN]])


def test_too_many_states_are_sampled():
    axes = [Axis(f"x{i}", 0, 1, 10) for i in range(12)]
    learner = Learner(axes, [Layer([axis.name]) for axis in axes], actions=2, optimism=0)
    learner.observe([0] * 12, 1, 1, None, True)
    attention = map_attention(learner)
    # Away from its own lesson, layer 1 tosses a coin while some other layer decides.
    assert (attention.dominance[:, 0, 0] == 1).all()
    assert (attention.dominance[:, 1:, 0] == 0.5).all()


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [("sped", None, "mean 'speed'"), (None, "idle", "no layer"), ("x", "x", "different")],
)
def test_bad_axes_are_refused(x, y, message):
    with pytest.raises(ValueError, match=message):
        map_attention(taught(), x, y)
