import math

import numpy as np
import pytest

from tlrl_embedded.toolkit import Scene, Task


class Watch(Task):
    actions = ("wait", "toward", "away")

    def observe(self):
        return ()

    def judge(self):
        return 0.0, False


class Driving(Scene):
    def steer(self):
        self.world.partner.left.aim_for(0.05)
        self.world.partner.right.aim_for(0.05)


@pytest.mark.parametrize(("action", "travel"), [("wait", 0), ("toward", 0.15), ("away", -0.15)])
@pytest.mark.parametrize(
    ("kind", "heading", "expected"),
    [(Scene, 0, (0, 0)), (Driving, 0, (0.05, 0)), (Driving, math.pi / 2, (0, 0.05))],
)
def test_velocity_is_the_partners_own_whatever_the_robot_does(
    make_scene, performing, trained_predictor, action, travel, kind, heading, expected
):
    scene = make_scene((-0.2, 0, 0), (0.2, 0, heading), kind=kind)
    task = Watch(scene.profile, trained_predictor)
    with performing(task, scene) as perform:
        assert task.velocity() is None
        for _ in range(2):
            perform(Watch.actions.index(action))
            velocity = task.velocity()
    assert np.allclose(velocity, expected, atol=0.02)
    assert task.velocity() == velocity
    assert scene.world.robot.pose.x + 0.2 == pytest.approx(travel, abs=0.03)
