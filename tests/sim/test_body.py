from math import exp, hypot, pi, radians

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tlrl_embedded.model.values import Command
from tlrl_embedded.sim.robot import SimRobot


def drive(scene, command, seconds):
    robot = SimRobot(scene.world, scene.world.robot)
    robot.send(Command(*command))
    scene.wait_until(scene.now() + seconds)
    return robot


@pytest.mark.parametrize("steps", [1, 7])
def test_a_motor_lags_by_its_time_constant_at_any_step(make_scene, steps):
    wheel = make_scene().world.robot.left
    wheel.aim_for(0.2)
    for _ in range(steps):
        wheel.roll(0.06 / steps)
    assert wheel.speed == pytest.approx(0.2 * (1 - exp(-1)))
    assert wheel.travel == pytest.approx(0.2 * 0.06 * exp(-1))


@pytest.mark.parametrize(
    ("duty", "speed"), [(0.11, 0), (-0.12, 0), (0.56, 0.175), (-0.56, -0.175), (1, 0.35), (3, 0.35)]
)
def test_speed_rises_from_the_dead_band_to_full_power(make_scene, duty, speed):
    wheel = make_scene().world.robot.left
    wheel.duty = duty
    wheel.roll(5)
    assert wheel.speed == pytest.approx(speed)


def test_a_stopped_robot_coasts_for_one_lag(make_scene):
    scene = make_scene(wheels__slip=0)
    drive(scene, (0.2, 0.2, 0), 1).stop()
    assert scene.world.robot.pose.x == pytest.approx(0.188)
    scene.wait_until(3)
    assert scene.world.robot.pose.x == pytest.approx(0.2)


@pytest.mark.parametrize("step", [0.03, 0.005])
def test_slip_loses_its_share_and_scatters_alike_at_any_step(make_scene, step):
    wheel = make_scene(wheels__slip=0.1).world.robot.left
    wheel.aim_for(0.2)
    wheel.roll(5)
    shares = [sum(wheel.roll(step) for _ in range(round(0.03 / step))) / 0.006 for _ in range(2000)]
    assert (np.mean(shares), np.std(shares)) == pytest.approx((0.9, 0.1), abs=0.007)


def test_encoders_count_whole_ticks_of_the_wheel_and_not_of_the_floor(make_scene):
    reading = drive(make_scene(wheels__slip=0.3, wheels__ticks_per_metre=100), (0.2, -0.1, 0), 1).read()
    assert (reading.left, reading.right) == pytest.approx((0.18, -0.10))  # of 0.188 and -0.094


def test_a_faster_right_wheel_circles_to_the_left(make_scene):
    scene = make_scene(wheels__slip=0)
    drive(scene, (0.055, 0.145, 0), pi + 0.06)  # 0.1 m/s and 1 rad/s
    pose = scene.world.robot.pose
    assert (pose.x, pose.y, pose.heading) == pytest.approx((0, 0.2, pi), abs=1e-4)


@pytest.mark.parametrize(
    ("target", "seconds", "degrees"), [(1, 0.1, 24), (-1, 0.2, -48), (pi / 6, 1, 30), (3, 1, 90)]
)
def test_the_neck_is_limited_in_rate_and_range(make_scene, target, seconds, degrees):
    assert drive(make_scene(), (0, 0, target), seconds).read().neck == pytest.approx(radians(degrees))


def test_wheels_spin_against_a_wall(make_scene):
    scene = make_scene((0.5, 0, 0), wheels__slip=0)
    assert drive(scene, (0.2, 0.2, 0), 2).read().left == pytest.approx(0.388, abs=2e-4)
    assert scene.world.robot.pose.x == pytest.approx(0.55)


def test_a_robot_pushes_the_other_as_far_as_the_wall(make_scene):
    scene = make_scene((0.2, 0, 0), (0.35, 0, 0), wheels__slip=0)
    drive(scene, (0.2, 0.2, 0), 5)
    assert (scene.world.robot.pose.x, scene.world.partner.pose.x) == pytest.approx((0.45, 0.55))


speeds = st.floats(-0.35, 0.35)
headings = st.floats(-pi, pi)


def assert_apart_and_inside(world):
    a, b = world.robot.pose, world.partner.pose
    assert max(abs(a.x), abs(a.y), abs(b.x), abs(b.y)) <= 0.55 + 1e-12
    assert hypot(a.x - b.x, a.y - b.y) >= 0.1 - 1e-9


@settings(derandomize=True, deadline=None, max_examples=60)
@given(headings, headings, st.lists(st.tuples(speeds, speeds, speeds, speeds), min_size=1, max_size=6))
def test_robots_never_overlap_or_leave_the_arena(make_scene, first, second, moves):
    world = make_scene((0.53, 0.45, first), (0.45, 0.53, second)).world
    wheels = world.robot.left, world.robot.right, world.partner.left, world.partner.right
    for move in moves:
        for wheel, speed in zip(wheels, move, strict=True):
            wheel.aim_for(speed)
        for _ in range(20):
            world.step(1 / 30)
            assert_apart_and_inside(world)


def test_two_robots_cannot_squeeze_into_one_corner(make_scene):
    world = make_scene((0.55, 0.4, pi / 2), (0.4, 0.55, 0)).world
    for wheel in world.robot.left, world.robot.right, world.partner.left, world.partner.right:
        wheel.aim_for(0.35)
    for _ in range(90):
        world.step(1 / 30)
        assert_apart_and_inside(world)
