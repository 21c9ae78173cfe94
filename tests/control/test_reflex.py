from dataclasses import astuple
from math import nan, pi

import pytest

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.guidance import Guidance
from tlrl_embedded.tasks.primitives import AWAY, FORWARD, TOWARD


@pytest.mark.parametrize(
    ("ir", "wheels", "allowed"),
    [
        ((0.041, 0.041, 0.3, 0.3), (0.1, 0.2), (0.1, 0.2)),
        ((0.039, 0.3, 0.3, 0.3), (0.1, 0.1), (0, 0)),
        ((0.3, 0.039, 0.3, 0.3), (0.1, 0.2), (-0.05, 0.05)),
        ((0.0, 0.0, 0.3, 0.3), (-0.1, -0.1), (-0.1, -0.1)),
        ((0.3, 0.3, 0.039, 0.3), (-0.1, -0.1), (0, 0)),
        ((0.3, 0.3, 0.3, 0.039), (-0.1, -0.2), (0.05, -0.05)),
        ((0.3, 0.3, 0.0, 0.0), (0.1, 0.1), (0.1, 0.1)),
        ((0.0, 0.0, 0.0, 0.0), (-0.1, 0.1), (-0.1, 0.1)),
        ((nan, 0.3, 0.3, 0.3), (0.1, 0.1), (0, 0)),
    ],
)
def test_only_travel_toward_a_near_obstacle_is_dropped(make_profile, make_reading, ir, wheels, allowed):
    command = Reflex(make_profile()).apply(Command(*wheels, 0.7), make_reading(ir=ir))
    assert astuple(command) == pytest.approx((*allowed, 0.7))


def test_a_sideways_sensor_blocks_nothing(make_profile, make_reading):
    reflex = Reflex(make_profile(ir__angles_deg=[90, -90]))
    for command in Command(0.1, 0.1, 0), Command(-0.1, -0.1, 0):
        assert reflex.apply(command, make_reading(ir=(0.0, 0.0))) == command


@pytest.mark.parametrize(
    ("heading", "partner", "action", "touches_at"),
    [
        (0, (-0.5, 0, 0), FORWARD, 0.55),
        (0.6, (-0.5, 0, 0), FORWARD, 0.55),
        (pi, (0, 0, 0), AWAY, 0.55),
        (0, (0.5, 0, 0), TOWARD, 0.4),
    ],
)
def test_the_robot_stops_short(
    make_scene, make_loop, trained_predictor, heading, partner, action, touches_at
):
    scene = make_scene((0.25, 0, heading), partner)
    with make_loop(Guidance(scene.profile, trained_predictor), scene) as loop:
        for _ in range(8):
            loop.perform(action)
    assert 0.02 < touches_at - scene.world.robot.pose.x < 0.04
