import math

import numpy as np
import pytest

from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.sim.scanner import Scanner

EXACT = {"noise": 0, "noise_share": 0}


@pytest.mark.parametrize(
    ("sensor", "ranges"),
    [
        ({"kind": "lidar", "rays": 4}, (0.4, 0.8, 0.8, 0.25)),
        ({"kind": "lidar", "rays": 4, "blind": 0.3, "reach": 0.7}, (0.4, 0.7, 0.7, 0.7)),
        ({"kind": "lidar", "rays": 3, "beam_deg": 180, "x": 0.03}, (0.26, 0.37, 0.8)),
        ({"kind": "sonar"}, (0.35,)),
        ({"kind": "tof", "angle_deg": -90}, (0.2,)),
        # The beam's nearer edge is 10 degrees off the wall's normal: (0.4 - 0.05 cos 20) / cos 10.
        ({"kind": "ir", "angle_deg": 20, "beam_deg": 20}, (0.358,)),
    ],
)
def test_ranges_are_as_worked_by_hand(make_scene, sensor, ranges):
    """The robot faces +y, 0.4 m from that wall, and its partner is 0.3 m to its right."""
    world = make_scene((0.2, 0.2, math.pi / 2), (0.5, 0.2, 0), sensors__it=sensor | EXACT).world
    assert Scanner(world, world.robot).scans(0.0)["it"].ranges == pytest.approx(ranges)


def test_each_sensor_has_its_own_rate_and_noise(make_scene):
    sensors = {"slow": {"kind": "sonar", "rate": 10, "noise": 0.02}, "quick": {"kind": "tof"}}
    scene = make_scene(sensors=sensors)
    scanner, seen = Scanner(scene.world, scene.world.robot), {"slow": {}, "quick": {}}
    for tick in range(900):
        scene.wait_until(tick / 30)
        for name, scan in scanner.scans(tick / 30).items():
            seen[name][scan.time] = scan.nearest
    assert [len(scans) for scans in seen.values()] == [300, 900]
    assert [np.std([*scans.values()]) for scans in seen.values()] == pytest.approx([0.02, 0.0165], rel=0.12)


def test_the_twin_misjudges_each_sensor_by_its_own_share(make_profile, make_scene):
    sonar = {"kind": "sonar"} | EXACT
    profile = make_profile(sensors={"a": sonar, "b": sonar}, twin__spread=1, twin__sensor_range=0.2)
    platform, ranges = SimPlatform(profile, type(make_scene())), []
    for seed in range(30):
        platform.reset(np.random.default_rng(seed))
        ranges.append([scan.nearest / 0.55 for scan in platform.robot.read().scans.values()])
    assert 0.83 <= np.min(ranges) < 0.87
    assert 1.15 < np.max(ranges) <= 1.201
    assert abs(np.corrcoef(np.transpose(ranges))[0, 1]) < 0.5


def test_a_new_kind_brings_its_defaults_and_keeps_what_was_set(make_profile):
    sonar = make_profile(sensors__it={"kind": "sonar", "rate": 7})
    lidar = sonar.updated({"sensors.it.kind": "lidar"}, "test").sensors["it"]
    assert (lidar.rays, lidar.blind, lidar.rate) == (360, 0.16, 7)
