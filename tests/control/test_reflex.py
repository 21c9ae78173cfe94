from dataclasses import astuple
from math import nan, pi

import pytest

from tlrl_embedded.control.primitives import AWAY, FORWARD, TOWARD
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.guidance.task import Guidance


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


@pytest.mark.parametrize(("speed", "near"), [(0.01, 0.0865), (0.15, 0.0915), (0.25, 0.1058), (9, 0.1058)])
def test_a_faster_robot_stops_farther_from_where_its_sensors_go_blind(
    make_profile, make_reading, speed, near
):
    # They guard from 0.07 m, and the robot goes on for 0.06 + 0.05 + 1 / 30 s.
    # However slow it is, the firmware stops it at 0.0865 m.
    sharp = {"ir__gain": 58.2, "ir__shift": 0.03, "ir__peaks": [600] * 4, "safety__stop_distance": 0.071}
    reflex, ahead = Reflex(make_profile(**sharp)), Command(speed, speed, 0)
    allowed = [reflex.apply(ahead, make_reading(ir=(near + more,) * 4)).left for more in (-0.001, 0.001)]
    assert allowed == [0, speed]


@pytest.mark.parametrize(
    ("left", "right", "goes"),
    [(0.02, 0.02, True), (0.03, 0.03, False), (-0.03, 0.09, False), (-0.05, 0.11, True)],
    ids=["it has left", "coasted too near", "and turned a little", "and turned away"],
)
def test_odometry_tells_a_blind_sensor_from_a_clear_way(make_profile, make_reading, left, right, goes):
    # The default sensors guard from 8 mm, which is 27 mm on from where it sees the obstacle.
    reflex, ahead = Reflex(make_profile()), Command(0.1, 0.1, 0)
    assert reflex.apply(ahead, make_reading(ir=(0.035,) * 4)).left == 0
    assert (reflex.apply(ahead, make_reading(left=left, right=right)) == ahead) == goes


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
    make_scene, performing, trained_predictor, heading, partner, action, touches_at
):
    scene = make_scene((0.25, 0, heading), partner)
    with performing(Guidance(scene.profile, trained_predictor), scene) as perform:
        for _ in range(8):
            perform(action)
    assert 0.02 < touches_at - scene.world.robot.pose.x < 0.04
