from math import atan, hypot, nan, pi

import numpy as np
import pytest

from tlrl_embedded.control.primitives import TOWARD, TURN_LEFT, WAIT
from tlrl_embedded.learning.predictor import Predictor, View
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.tasks.guidance.task import Guidance
from tlrl_embedded.tasks.predictor_training import wander


def test_the_residual_on_held_out_moves_is_under_a_fifth_of_the_image_motion(make_profile, trained_predictor):
    moves = wander(SimPlatform(make_profile()), np.random.default_rng(77))
    before, after, predicted = np.tan(
        [(a.bearing, b.bearing, trained_predictor.predict(a, b.viewpoint).bearing) for a, b in moves]
    ).T
    assert len(moves) > 200
    assert np.linalg.norm(after - predicted) <= np.linalg.norm(after - before) / 5


@pytest.mark.parametrize(
    ("viewpoint", "expected"),
    [
        ((0, 0, 0, 0), (0, 0.5, 1)),
        ((0, 0, 0, 0.2), (-0.2, 0.5, 1)),
        ((0, 0, 0.3, -0.1), (-0.2, 0.5, 1)),
        ((0.07, 0, 0, 0), (0, 0.43, 1)),
        ((0, 0.07, 0, 0), (-atan(0.14), hypot(0.5, 0.07), 1 + atan(0.14))),
    ],
)
def test_the_trained_predictor_has_learnt_rigid_geometry(trained_predictor, viewpoint, expected):
    predicted = trained_predictor.predict(View(0, 0.5, 1, Pose(0, 0, 0, 0)), Pose(*viewpoint))
    assert predicted[:3] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("action", [WAIT, TOWARD, TURN_LEFT])
@pytest.mark.parametrize("speed", [0, 0.08, -0.08])
def test_only_the_followers_own_motion_shows(make_scene, performing, trained_predictor, action, speed):
    scene = make_scene((-0.4, 0, 0), (0, 0, pi / 2))
    task = Guidance(scene.profile, trained_predictor)
    scene.world.partner.left.aim_for(speed)
    scene.world.partner.right.aim_for(speed)
    with performing(task, scene) as perform:
        task.observe()
        perform(action)
    moved = dict(zip([axis.name for axis in task.axes], task.observe(), strict=True))["moved_x"]
    # By the exposure it has moved for 0.39 s, at 0.4 m, before a lens of 0.83 image widths.
    assert moved == pytest.approx(-0.83 * 0.39 * speed / 0.4, abs=0.02)


def test_too_few_moves_are_refused():
    view = View(0, 0.5, 0, Pose(0, 0, 0, 0))
    with pytest.raises(ValueError, match=r"needs 20 moves.*got 19"):
        Predictor.fit([(view, view)] * 19)


@pytest.mark.parametrize("weights", [[], [[0] * 5] * 2, [[0] * 4] * 3, [[nan] * 5] * 3])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="3 rows of 5 finite"):
        Predictor(weights)
