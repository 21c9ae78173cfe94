from dataclasses import astuple
from math import atan2, hypot, pi, remainder

import pytest

from tlrl_embedded.control.primitives import PRIMITIVES, Primitives
from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.tasks.guidance.task import Guidance


def agent_ahead(time):
    return Sighting(time, {"agent": Detection(0.5, 0.3, 0.0)})


@pytest.fixture
def tracker(make_profile):
    return Tracker(make_profile())


@pytest.fixture
def command(make_profile, tracker):
    return lambda name: astuple(Primitives(make_profile(), tracker).command(PRIMITIVES.index(name)))


@pytest.mark.parametrize(
    ("name", "bearing", "wheels"),
    [
        ("wait", 0.4, (0, 0)),
        ("forward", 0.4, (0.15, 0.15)),
        ("turn left", 0.4, (-0.09, 0.09)),
        ("turn right", 0.4, (0.09, -0.09)),
        ("toward", 0, (0.15, 0.15)),
        ("away", 0, (-0.15, -0.15)),
        ("toward", pi / 2, (-0.135, 0.135)),
        # On a circle of 0.3 m, the wheels are 15% either side of the cruise speed.
        ("orbit left", -1.5, (0.1725, 0.1275)),
        ("orbit right", 1.5, (0.1275, 0.1725)),
    ],
)
def test_hand_worked_commands(tracker, command, make_reading, name, bearing, wheels):
    tracker.update(make_reading(neck=bearing), agent_ahead(0))
    assert command(name) == pytest.approx((*wheels, bearing), abs=1e-4)


def test_the_tracker_allows_for_motion_since_the_exposure(tracker, make_reading):
    tracker.update(make_reading(), Sighting(0, {}))
    tracker.update(make_reading(time=0.1, left=-0.018, right=0.018), agent_ahead(0.05))
    assert (tracker.bearing, tracker.distance) == pytest.approx((-0.2, 0.3))


@pytest.mark.parametrize("name", ["toward", "away", "orbit left", "orbit right"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_lost_agent_is_remembered_briefly_then_sought_on_its_side(
    tracker, command, make_reading, name, side
):
    tracker.update(make_reading(neck=side), agent_ahead(0))
    tracking = command(name)
    tracker.update(make_reading(time=0.29, neck=side), Sighting(0.29, {}))
    assert command(name) == tracking
    tracker.update(make_reading(time=0.31, neck=side), Sighting(0.31, {}))
    assert command(name) == pytest.approx((-0.09 * side, 0.09 * side, 0))


@pytest.fixture
def perform(make_scene, performing, trained_predictor):
    """The robot's pose after each repeat of a primitive. The other agent is at the origin."""

    def perform(name, start, repeats, **changes):
        scene = make_scene(start, (0, 0, 0), **changes)
        poses = []
        with performing(Guidance(scene.profile, trained_predictor), scene) as act:
            for _ in range(repeats):
                act(PRIMITIVES.index(name))
                poses.append(astuple(scene.world.robot.pose))
        return poses

    return perform


@pytest.mark.parametrize(("name", "distance"), [("toward", 0.21), ("away", 0.49), ("wait", 0.35)])
def test_the_distance_after_a_second(perform, name, distance):
    x, y, _, _ = perform(name, (-0.35, 0, 0.3), 2)[-1]
    assert hypot(x, y) == pytest.approx(distance, abs=0.015)


@pytest.mark.parametrize(("name", "sense"), [("orbit left", -1), ("orbit right", 1)])
def test_an_orbit_goes_right_round_without_instructing(perform, name, sense):
    poses = perform(name, (-0.45, 0, 0), 30)
    angles = [atan2(y, x) for x, y, _, _ in poses]
    assert sense * sum(remainder(angles[i + 1] - angles[i], 2 * pi) for i in range(29)) > 2 * pi
    assert all(0.26 < hypot(x, y) < 0.34 for x, y, _, _ in poses[8:])


@pytest.mark.parametrize("name", PRIMITIVES)
def test_the_neck_tracks_in_every_primitive(perform, name):
    x, y, heading, neck = perform(name, (-0.4, 0, 0.3), 1)[-1]
    assert heading + neck == pytest.approx(atan2(-y, -x), abs=0.12)


def test_an_agent_behind_the_robot_is_found_and_reached(perform):
    x, y, _, _ = perform("toward", (-0.4, 0, pi), 10)[-1]
    assert hypot(x, y) < 0.15


@pytest.mark.parametrize("name", PRIMITIVES)
def test_with_a_fixed_neck_the_body_keeps_the_agent_in_the_picture(perform, name):
    for x, y, heading, _ in perform(name, (-0.4, 0, 0.3), 3, neck__range_deg=0):
        assert abs(remainder(atan2(-y, -x) - heading, 2 * pi)) < 31 * pi / 180


@pytest.mark.parametrize(("name", "sense"), [("orbit left", -1), ("orbit right", 1)])
def test_with_a_fixed_neck_an_orbit_tacks_right_round(perform, name, sense):
    poses = perform(name, (-0.3, 0, 0), 90, neck__range_deg=0)
    angles = [atan2(y, x) for x, y, _, _ in poses]
    assert sense * sum(remainder(angles[i + 1] - angles[i], 2 * pi) for i in range(89)) > 2 * pi
    assert all(0.14 < hypot(x, y) < 0.34 for x, y, _, _ in poses)


@pytest.mark.parametrize("name", ["toward", "orbit left", "turn left"])
@pytest.mark.parametrize(("exposure", "rate"), [(None, 2.0), (0.01, 2.0), (0.033, 8 / 266.3 / 0.033)])
def test_a_search_smears_no_more_than_eight_pixels(make_profile, tracker, name, exposure, rate):
    command = Primitives(make_profile(camera__exposure=exposure), tracker).command(PRIMITIVES.index(name))
    assert (command.right - command.left) / 0.09 == pytest.approx(rate, rel=0.001)
