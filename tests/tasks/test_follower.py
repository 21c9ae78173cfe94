"""The follower moves at 0.08 m/s. Its IR sensors are front left, front right, rear left, rear right."""

from math import cos, hypot, pi, sin

import numpy as np
import pytest

from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.tasks.guidance.follower import Follower
from tlrl_embedded.tasks.guidance.scene import GuidanceScene

STILL, AHEAD, LEFT, RIGHT = (0, 0), (0.08, 0.08), (-0.08, 0.08), (0.08, -0.08)


@pytest.fixture
def follower(make_profile):
    return Follower(make_profile(), Noise(np.random.default_rng(0)))


@pytest.fixture
def wheels(follower, make_reading):
    """The wheel speeds for a reading, in a follower that started at the centre."""

    def wheels(**reading):
        command = follower.command(make_reading(**reading), Sighting(0, {}))
        return command.left, command.right

    wheels()
    return wheels


def lamp(gap, bearing):
    return tuple((1 + cos(bearing - 2 * pi * i / 3)) / 2 * (0.1 / (gap + 0.1)) ** 2 for i in range(3))


@pytest.mark.parametrize(("behind", "speed"), [(0, 0), (0.015, 0), (0.1, 0.04), (0.2, 0.08), (0.5, 0.08)])
def test_the_pull_home_grows_with_distance_up_to_full_speed(wheels, behind, speed):
    assert wheels(left=-behind, right=-behind) == pytest.approx((speed, speed))


@pytest.mark.parametrize(("turn", "expected"), [(2.0, RIGHT), (-2.0, LEFT)])
def test_it_turns_the_short_way_home(wheels, turn, expected):
    wheels(left=-0.3, right=-0.3)
    assert wheels(left=-0.3 - 0.045 * turn, right=-0.3 + 0.045 * turn) == pytest.approx(expected)


@pytest.mark.parametrize(("bearing", "expected"), [(pi, AHEAD), (1.0, RIGHT), (-1.0, LEFT)])
def test_it_flees_a_guide_only_within_the_instruction_distance(wheels, bearing, expected):
    assert wheels(beacon=lamp(0.152, bearing)) == STILL
    assert wheels(beacon=lamp(0.148, bearing)) == pytest.approx(expected)


def test_an_instruction_outweighs_the_pull_home(wheels):
    assert wheels(left=0.4, right=0.4, beacon=lamp(0.1, pi)) == pytest.approx(AHEAD)


def test_a_veering_follower_goes_to_the_left_of_straight_away(make_profile, make_reading):
    follower = Follower(make_profile(follower__veer_deg=90), Noise(np.random.default_rng(0)))
    command = follower.command(make_reading(beacon=lamp(0.1, pi / 2)), Sighting(0, {}))
    assert (command.left, command.right) == pytest.approx(AHEAD)


@pytest.mark.parametrize(
    ("near", "expected"),
    [((0,), RIGHT), ((1,), LEFT), ((2,), RIGHT), ((3,), LEFT), ((2, 3), AHEAD), ((0, 3), RIGHT)],
)
def test_avoidance_overrides_the_field(wheels, near, expected):
    def ranges(distance):
        return tuple(distance if sensor in near else 0.3 for sensor in range(4))

    assert wheels(ir=ranges(0.051)) == STILL
    assert wheels(ir=ranges(0.049)) == pytest.approx(expected)
    assert wheels(ir=ranges(0.049), beacon=lamp(0.1, 0.5)) == pytest.approx(expected)


def test_blocked_ahead_it_picks_a_side_at_random_and_keeps_to_it(wheels):
    sides = []
    for _ in range(100):
        (side,) = {wheels(ir=(0.04, 0.04, 0.3, 0.3)) for _ in range(5)}
        sides.append(side)
        wheels()
    assert set(sides) == {LEFT, RIGHT}
    assert 35 <= sides.count(LEFT) <= 65


def test_the_neck_sweeps_until_the_cage_is_found_and_then_follows_it(follower, make_reading):
    necks = [follower.command(make_reading(neck=at), Sighting(0, {})).neck for at in (0, 1.55, 0, -1.55)]
    assert necks == pytest.approx([pi / 2, -pi / 2, -pi / 2, pi / 2])
    cage = Sighting(1, {"cage": Detection(0.5, 0.6, 0.0)})
    assert follower.command(make_reading(time=1, neck=0.4), cage).neck == pytest.approx(0.4)


def test_the_cage_shows_where_the_centre_is(follower, make_reading):
    follower.command(make_reading(), Sighting(0, {"cage": Detection(0.5, 0.9)}))
    assert (follower.home.x, follower.home.y) == (0, 0)  # one post is too few
    follower.command(make_reading(time=1, neck=pi / 2), Sighting(1, {"cage": Detection(0.5, 0.9, 0.5)}))
    assert (follower.home.x, follower.home.y) == pytest.approx((0.6 * sin(0.5), 0.9 - 0.6 * cos(0.5)))


def test_the_cage_corrects_odometry_that_has_drifted(follower, make_reading):
    # It stays at the centre, while its wheels spin 0.3 m.
    for tick in range(250):
        spun = 0.3 if tick > 50 else 0.0
        sighting = Sighting(tick, {"cage": Detection(0.5, 0.6, 0.0)})
        command = follower.command(make_reading(time=tick, left=spun, right=spun), sighting)
    assert (follower.home.x, follower.home.y) == pytest.approx((0.3, 0), abs=0.001)
    assert (command.left, command.right) == STILL


@pytest.mark.parametrize("seed", range(5))
def test_carried_off_in_the_simulator_it_finds_the_centre_again(make_scene, seed):
    scene = make_scene((0.5, -0.5, 0), (0, 0, pi / 2), seed, GuidanceScene)
    scene.wait_until(3)
    pose = scene.world.partner.pose
    pose.x, pose.y = -0.2, -0.25
    scene.wait_until(25)
    assert hypot(pose.x, pose.y) < 0.06


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "lost_at", [(0.3, -0.3, -pi / 2), (0.51, 0.51, 1.3), (0.39, 0.54, 0.9), (-0.05, 0.5, pi / 2)]
)
def test_left_facing_a_wall_or_in_a_corner_it_finds_the_centre_again(make_scene, lost_at, seed):
    scene = make_scene((-0.5, -0.5, 0), (0, 0, pi / 2), seed, GuidanceScene)
    scene.wait_until(3)
    pose = scene.world.partner.pose
    pose.x, pose.y, pose.heading = lost_at
    scene.wait_until(180)
    assert hypot(pose.x, pose.y) < 0.08


def test_driven_off_again_and_again_on_slipping_wheels_it_keeps_finding_the_centre(make_scene):
    scene = make_scene((0.5, -0.5, 0), (0, 0, pi / 2), 0, GuidanceScene, wheels__slip=0.15)
    guide, follower = scene.world.robot.pose, scene.world.partner.pose
    misses = []
    for trip in range(20):
        for _ in range(60):
            guide.x, guide.y = follower.x - 0.2 * cos(trip), follower.y - 0.2 * sin(trip)
            scene.wait_until(scene.now() + 0.1)
        assert hypot(follower.x, follower.y) > 0.1
        guide.x, guide.y = 0.5, -0.5
        scene.wait_until(scene.now() + 45)
        misses.append(hypot(follower.x, follower.y))
    assert max(misses) < 0.1
