import pytest

from tlrl_embedded import Axis, EfficientLearner, Layer, Symmetry

AXES = [
    Axis("x", 1, 3, bins=4),
    Axis("lane", 0, 3, bins=3, discrete=True),
    Axis("left", 0, 1, bins=4, unseen=-1),
    Axis("right", 0, 1, bins=4, unseen=-1),
]
ACTIONS = [1, 0, 2]


@pytest.mark.parametrize(
    ("flip", "swap", "point", "image"),
    [
        (["x"], [], (1.5, 0, 0.25, 0), (2.5, 0, 0.25, 0)),
        (["lane"], [], (1.5, 0, 0.25, 0), (1.5, 2, 0.25, 0)),
        ([], [("left", "right")], (1.5, 0, 0.25, -1), (1.5, 0, -1, 0.25)),
        (["left", "right"], [("left", "right")], (1.5, 0, 0.25, -1), (1.5, 0, -1, 0.75)),
    ],
)
def test_a_lesson_is_learned_in_the_mirror_too(flip, swap, point, image):
    layers = [Layer([axis.name for axis in AXES])]
    learner = EfficientLearner(AXES, layers, actions=3, symmetry=Symmetry(ACTIONS, flip, swap))
    learner.observe(point, 0, 1.0, None, True)
    assert learner.act(point) == 0
    assert learner.values(image)[ACTIONS].tolist() == learner.values(point).tolist()
    assert learner.tables[0].any(axis=-1).sum() == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2, 0],), "twice"),
        (([0, 1, 3],), "from 0 to 2"),
        (([1, 0],), "there are 3"),
        ((ACTIONS, "x"), "lists axis names"),
        ((ACTIONS, [], ["left", "right"]), "pairs"),
        ((ACTIONS, ["y"]), "unknown axis 'y'"),
        ((ACTIONS, [], [("left", "right"), ("left", "x")]), "'left' appears twice"),
        ((ACTIONS, [], [("left", "x")]), "share unseen"),
        ((ACTIONS, ["left"], [("left", "right")]), "share unseen and flip"),
    ],
)
def test_what_is_no_mirror_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        EfficientLearner(AXES, actions=3, symmetry=Symmetry(*arguments))
