"""Rooms, and what collides with, sees and walks through them."""

import math
from array import array
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

from tlrl_embedded.model.layout import OccupancyMap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.rendered_eye import arriving_frame
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.world_file import read_world
from tlrl_embedded.vision.detector import Detector

FLAT = Path(__file__).parents[2] / "examples/worlds/flat.toml"
BALL = {"name": "ball", "at": [0.3, 0]}
DOCK = {"name": "dock", "at": [0.5, 0], "heading_deg": 180, "aruco": 7}


def scene_of(seed=0, settings=(), **world):
    """Unless it says otherwise, the robot is at the middle of a 4 m square, and faces +x."""
    floor = {} if {"outline", "map"} & set(world) else {"size": [4, 4]}
    world = {**floor, "robot": {"at": [0, 0], "heading_deg": 0}, **world}
    profile = Profile().updated({"world": world, "wheels.slip": 0, **dict(settings)}, "test")
    return Scene(profile, np.random.default_rng(seed))


def driven(scene, seconds, speed=0.2):
    scene.world.robot.left.aim_for(speed)
    scene.world.robot.right.aim_for(speed)
    scene.wait_until(scene.now() + seconds)
    return scene.world


def sightings(scene):
    """By geometry, and by the real vision in a drawn frame."""
    world, profile = scene.world, scene.profile
    frame = arriving_frame(world, Renderer(profile))
    return GeometricEye(world, world.robot).look().objects, Detector(profile).detect(frame, 0).objects


SOLIDS = {
    "wall": ({"wall": [{"points": [[0.5, -1], [0.5, 1]]}]}, 0.49),
    "box": ({"box": [{"at": [1, 0], "size": [0.2, 0.6], "heading_deg": 90}]}, 0.7),
    "disc": ({"disc": [{"at": [1, 0], "radius": 0.25}]}, 0.75),
    "board": ({"marker": [DOCK]}, 0.498),
    "outline": ({"outline": [[-1, -1], [0.6, -1], [0.6, 1], [2, 1], [2, 2], [-1, 2]]}, 0.6),
    "clockwise": ({"outline": [[-1, 2], [2, 2], [2, 1], [0.6, 1], [0.6, -1], [-1, -1], [-1, 2]]}, 0.6),
    "map": ({"map": OccupancyMap.of(np.tile(np.arange(30) != 18, (20, 1)), 0.1, (-1, -1, 0))}, 0.8),
}


@pytest.mark.parametrize(("solid", "distance"), SOLIDS.values(), ids=SOLIDS)
def test_each_solid_stops_rays_and_the_robot(solid, distance):
    scene = scene_of(settings={"ir.angles_deg": [0], "ir.beam_deg": 0, "ir.noise": 0}, **solid)
    assert scene.world.cast(scene.world.robot, 1, 0, 9) == pytest.approx(distance)
    scene.world.robot.pose.x = distance - 0.05 - 0.1
    assert SimRobot(scene.world, scene.world.robot).read().ir == pytest.approx([0.1], abs=0.002)
    world = driven(scene, 3)
    assert world.robot.pose.x == pytest.approx(distance - 0.05, abs=1e-5)
    assert world.clearance(world.robot) == pytest.approx(0, abs=1e-5)
    assert not scene.is_free(Pose(distance + 0.001, 0, 0, 0), 0.0005)


def test_a_fan_agrees_with_marching_through_the_cells_of_a_turned_map():
    free = np.random.default_rng(0).random((60, 80)) > 0.02
    free[25:35, 35:45] = True
    cos, sin = math.cos(0.7), math.sin(0.7)
    origin = -2 * cos + 1.5 * sin, -2 * sin - 1.5 * cos, 0.7
    world = scene_of(map=OccupancyMap.of(free, 0.05, origin)).world
    angles, out = np.radians(np.arange(360) + 0.3), array("d", [0] * 360)
    world.fan(world.robot, array("d", np.cos(angles)), array("d", np.sin(angles)), 5, out)
    steps = np.arange(0, 3, 0.0005)
    columns = np.floor(40 + np.outer(np.cos(angles - 0.7), steps) / 0.05).astype(int).clip(-1, 80)
    rows = np.floor(30 + np.outer(np.sin(angles - 0.7), steps) / 0.05).astype(int).clip(-1, 60)
    marched = steps[np.pad(free, 1)[rows + 1, columns + 1].argmin(axis=1)]
    assert (np.abs(marched - out) < 0.001).sum() >= 358  # Marching can miss the tip of a corner.


def test_a_fast_robot_with_a_slow_loop_does_not_jump_a_thin_wall():
    fast = {"wheels.top_speed": 3, "camera.rate": 10}
    scene = scene_of(settings=fast, wall=[{"points": [[1, -2], [1, 2]], "thickness": 0.002}])
    assert driven(scene, 2, speed=3).robot.pose.x == pytest.approx(0.949)


def test_a_robot_slides_along_a_slanting_wall_and_sticks_in_a_narrow_gap():
    assert driven(scene_of(wall=[{"points": [[0, -0.3], [1.5, 1.2]]}]), 5).robot.pose.y > 0.3
    posts = [{"at": [0.5, side * 0.14], "radius": 0.1} for side in (-1, 1)]
    assert driven(scene_of(disc=posts), 5).robot.pose.x == pytest.approx(0.446, abs=0.007)


def test_things_are_pushed_in_a_row_until_a_wall_holds_them():
    scene = scene_of(
        pushable=[{"name": "far", "at": [0.5, 0]}, BALL], box=[{"at": [1.1, 0], "size": [0.2, 1]}]
    )
    world = driven(scene, 3)
    robot, ball, far = world.robot.pose, world.pushables["ball"].pose, world.pushables["far"].pose
    assert robot.x > 0.55
    assert (ball.x - robot.x, far.x - ball.x) == pytest.approx((0.08, 0.06))
    driven(scene, 4)
    assert (robot.x, ball.x, far.x) == pytest.approx((0.83, 0.91, 0.97), abs=0.007)


def test_nothing_overlaps_or_escapes_in_a_crowd():
    walkers = [{"kind": kind, "pace": 2} for kind in ("weaving", "shy", "wary", "route")]
    things = [{"name": f"thing {n}"} for n in range(4)]
    scene = scene_of(size=[1, 0.8], partner=walkers, pushable=things, disc=[{"at": [0.25, 0], "radius": 0.1}])
    for tick in range(600):
        scene.world.robot.pose.heading = tick // 40
        world = driven(scene, 1 / 30)
        assert min(world.clearance(body) for body in world.bodies) > -1e-5
        assert all(scene.is_free(body.pose, body.radius - 1e-5) for body in world.bodies)


@pytest.mark.parametrize(
    ("name", "world"),
    [
        ("agent", {"partner": [{"at": [0.5, 0]}]}),
        ("ball", {"pushable": [BALL | {"at": [0.5, 0]}]}),
        ("dock", {"marker": [DOCK]}),
        ("cage", {"size": [1, 1], "cage": {"at": [0.5, 0], "heading_deg": 0}}),
    ],
)
def test_both_eyes_see_over_a_low_box_and_not_through_a_tall_one(name, world):
    for height, shows in (0.03, True), (0.3, False):
        box = {"at": [0.25, 0], "size": [0.05, 0.6], "height": height}
        for seen in sightings(scene_of(box=[box], **world)):
            assert (name in seen) == shows
            if shows:
                assert (seen[name].x, seen[name].distance) == pytest.approx((0.5, 0.5), abs=0.02)


def test_a_bystander_hides_the_partner_and_is_not_taken_for_it():
    assert sightings(scene_of(partner=[{"at": [0.8, 0]}, {"at": [0.4, 0]}])) == ({}, {})


@pytest.mark.parametrize("turned", [-40, 25])
def test_both_eyes_tell_how_a_marker_is_turned(turned):
    marker = DOCK | {"at": [0.4, 0.1], "heading_deg": 180 + turned}
    for seen in sightings(scene_of(marker=[marker])):
        assert seen["dock"].rotation == pytest.approx(math.radians(turned) - math.atan(0.25), abs=0.08)
        assert seen["dock"].x == pytest.approx(0.5 - 0.25 / (2 * math.tan(math.radians(31))), abs=0.01)


def test_a_marker_is_not_seen_from_behind_or_afar():
    assert sightings(scene_of(marker=[DOCK | {"heading_deg": 0}])) == ({}, {})
    assert sightings(scene_of(marker=[DOCK | {"at": [1.9, 0], "size": 0.04}])) == ({}, {})


def test_opencv_alone_reads_the_drawn_marker_upright():
    scene = scene_of(marker=[DOCK])
    finder = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    outlines, numbers, _ = finder.detectMarkers(arriving_frame(scene.world, Renderer(scene.profile)))
    half = 0.04 / 0.498 * 160 / math.tan(math.radians(31))
    assert numbers.ravel().tolist() == [7]
    assert outlines[0].reshape(4, 2)[0] == pytest.approx((159.5 - half, 119.5 - half), abs=1)


def test_random_starts_keep_to_the_robots_side_of_a_wall():
    wall = {"points": [[1, -2], [1, 2]]}
    for seed in range(20):
        world = scene_of(
            seed, wall=[wall], robot={"at": [1.5, 0]}, partner=[{}, {}], pushable=[{"name": "b"}]
        ).world
        assert all(body.pose.x > 1 and world.clearance(body) >= 0 for body in world.bodies)


def test_a_route_goes_round_a_wall_by_nearly_the_shortest_way():
    scene = scene_of(wall=[{"points": [[0.5, -2], [0.5, 1]]}])
    route = scene.floor.route((0, -1), (1, -1), 0.2)
    assert (route[0], route[-1]) == ((0, -1), (1, -1))
    assert 4.5 < sum(math.dist(*leg) for leg in pairwise(route)) < 4.9  # Two tangents and an arc make 4.67.
    points = np.vstack([np.linspace(*leg, 50) for leg in pairwise(route)])
    assert min(scene.room.clearance(x, y, 1) for x, y in points) > 0.16
    with pytest.raises(ValueError, match="no way from"):
        scene_of(wall=[{"points": [[0.5, -2], [0.5, 2]]}]).floor.route((0, 0), (1, 0), 0.2)


def test_a_partner_visits_its_places_in_turn_through_a_narrow_door_and_round_the_robot():
    walls = [{"points": [[1, side * 0.1], [1, side * 2]]} for side in (-1, 1)]
    places = [[-1, 0], [0.6, 0], [1.5, 1.5], [-1, -1]]
    scene = scene_of(wall=walls, partner=[{"at": [-1.5, 0], "route": places, "pace": 2}])
    world, visited = scene.world, []
    for tick in range(1, 1200):
        scene.wait_until(tick / 30)
        assert world.clearance(world.partner) > 0.01
        pose = world.partner.pose
        visited += [at for at in places if math.dist(at, (pose.x, pose.y)) < 0.03 and [at] != visited[-1:]]
    assert visited[:5] == [*places, places[0]]


def test_a_partner_with_no_places_tours_the_flat():
    profile = Profile().updated(
        {"world": read_world(FLAT), "partner.kind": "route", "partner.pace": 2}, "test"
    )
    scene, sides = Scene(profile.overruling_the_world(["partner.kind"]), np.random.default_rng(1)), set()
    for tick in range(1, 300):
        scene.wait_until(tick / 5)
        sides.add(scene.world.partner.pose.x > 0.2)
        assert scene.room.clearance(scene.world.partner.pose.x, scene.world.partner.pose.y, 1) > 0.06
    assert sides == {True, False}
