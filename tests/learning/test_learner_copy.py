import pytest

from tlrl_embedded import Axis, Layer, Learner


@pytest.fixture
def learner():
    """Its one lesson: action 2 is worth 0.5."""
    learner = Learner([Axis("x", 0, 1, bins=2)], [Layer(["x"])], 3, alpha=0.5, epsilon=1, optimism=0)
    learner.observe([0], 2, 1.0, None, True)
    return learner


def explore(learner):
    return [learner.start([1]), *(learner.step(0, [1]) for _ in range(40))]


def test_a_copy_knows_the_same_and_learns_apart_with_its_own_settings(learner):
    copy = learner.copy(alpha=0.25)
    copy.observe([0], 2, 1.0, None, True)
    assert list(copy.values([0])) == [0, 0, 0.625]
    assert list(learner.values([0])) == [0, 0, 0.5]
    assert (learner.alpha, copy.epsilon) == (0.5, 1)


def test_a_copy_continues_the_random_stream_unless_it_is_seeded(learner):
    fresh = Learner(learner.axes, learner.layers, 3, epsilon=1, seed=7)
    same, seeded = explore(learner.copy()), explore(learner.copy(seed=7))
    assert explore(learner) == same != seeded == explore(fresh)


@pytest.mark.parametrize("change", [{"actions": 4}, {"alpha": 2}, {"seed": -1}])
def test_a_bad_change_is_named(learner, change):
    with pytest.raises(ValueError, match=next(iter(change))):
        learner.copy(**change)
