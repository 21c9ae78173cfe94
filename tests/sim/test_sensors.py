from math import cos, pi, radians

import numpy as np
import pytest

from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.sensors import Sensors


def sensors_of(scene):
    return Sensors(scene.world, scene.world.robot)


@pytest.mark.parametrize(("gap", "counts"), [(0.015, 500), (0.025, 400), (0.075, 200), (0.175, 100)])
def test_ir_counts_fall_inversely_with_the_gap_to_a_wall_or_a_robot(make_scene, gap, counts):
    ahead = {"ir__noise": 0, "ir__angles_deg": [0]}
    assert sensors_of(make_scene((0, gap - 0.55, -pi / 2), **ahead)).ir(0) == counts
    assert sensors_of(make_scene((0, 0, 0), (0.1 + gap, 0, 0), **ahead)).ir(0) == counts


@pytest.mark.parametrize(("gap", "counts"), [(0.075, 300), (0.025, 600), (0.02, 480), (0.01, 240), (0, 4)])
def test_ir_counts_fall_again_nearer_than_their_peak(make_scene, gap, counts):
    sharp = {"ir__noise": 0, "ir__angles_deg": [0], "ir__gain": 30, "ir__peaks": [600]}
    assert sensors_of(make_scene((0.55 - gap, 0, 0), **sharp)).ir(0) == counts


def test_each_ir_sensor_reports_the_nearest_point_in_its_own_beam(make_scene):
    world = make_scene((0.45, 0, radians(-35)), ir__noise=0).world
    # The left beam's edge is square to the wall, and the right one's is 40 degrees off.
    expected = 0.1, 0.15 / cos(radians(40)) - 0.05, 0.3, 0.3
    assert SimRobot(world, world.robot).read().ir == pytest.approx(expected, abs=1e-3)


def test_ir_noise_is_in_counts_and_so_grows_with_range(make_scene):
    near, far = (sensors_of(make_scene((x, 0, 0), ir__angles_deg=[0])) for x in (0.525, 0.375))
    for sensors, counts, metres in (near, 400, 0.0005), (far, 100, 0.008):
        samples = [sensors.ir(0) for _ in range(3000)]
        assert (np.mean(samples), np.std(samples)) == pytest.approx((counts, 4), abs=0.25)
        assert np.std([sensors.units.ir_distance(s) for s in samples]) == pytest.approx(metres, rel=0.08)


def test_the_beacon_follows_the_inverse_square_and_each_receivers_facing(make_scene):
    def light(partner):
        world = make_scene((0, 0, 0), partner, beacon__noise=0, beacon__receivers=4).world
        return SimRobot(world, world.robot, 4).read().beacon

    assert light((0.2, 0, 0)) == pytest.approx((0.25, 0.125, 0, 0.125), abs=1e-3)
    assert light((0, 0.1, 0)) == pytest.approx((0.5, 1, 0.5, 0), abs=1e-3)
