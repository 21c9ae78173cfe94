"""MuJoCo's robot and camera, against values worked by hand from the profile."""

import math
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tlrl_embedded import train
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.layout import OccupancyMap
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.sim.scene import Scene

NORTH = math.pi / 2


@pytest.fixture
def staged(mujoco_platform, make_profile):
    """The platform, with the robot and its partner at the given (x, y, heading)."""
    with ExitStack() as stack:

        def stage(robot=(-0.4, 0, 0), partner=(0.4, 0.4, 0), kind=Scene, **changes):
            class Staged(kind):
                def place(self):
                    return Pose(*robot, 0), Pose(*partner, 0)

            platform = stack.enter_context(mujoco_platform(make_profile(**changes), Staged))
            platform.reset(np.random.default_rng(0))
            return platform

        yield stage


def power(platform, left, right, seconds):
    """Holds the motors at these duties, with no board."""
    scene = platform.scene
    scene.world.robot.left.duty, scene.world.robot.right.duty = left, right
    scene.wait_until(scene.now() + seconds)
    return scene.world.robot


def drive(platform, command, seconds):
    for _ in range(round(30 * seconds)):
        platform.robot.read()
        platform.robot.send(command)
        platform.clock.wait_until(platform.clock.now() + 1 / 30)


@pytest.mark.parametrize(("radius", "top_speed", "lag"), [(0.05, 0.35, 0.06), (0.17, 0.5, 0.2)])
def test_the_motors_have_the_profiles_dead_band_speed_lag_and_slip(staged, radius, top_speed, lag):
    sizes = {"body__radius": radius, "wheels__track": 1.6 * radius, "arena__size": 4}
    platform = staged(partner=(1, 1, 0), wheels__top_speed=top_speed, wheels__lag=lag, **sizes)
    assert abs(power(platform, 0.1, 0.1, 0.5).left.travel) < 0.002
    # Half of the way from the dead band to full power.
    assert power(platform, 0.56, 0.56, lag).left.speed == pytest.approx(0.632 * top_speed / 2, rel=0.08)
    robot = power(platform, 0.56, 0.56, 1.2)
    assert robot.left.speed == pytest.approx(top_speed / 2, rel=0.03)
    assert robot.pose.x + 0.4 == pytest.approx(0.97 * robot.left.travel, rel=0.01)


def test_it_turns_by_its_track_and_its_heading_is_never_wrapped(staged):
    robot = power(staged(), -0.56, 0.56, 2)
    assert robot.pose.heading > math.tau
    assert robot.pose.heading == pytest.approx(0.97 * 2 * robot.right.travel / 0.09, rel=0.04)


def test_a_wall_stops_it_while_its_wheels_spin(staged):
    robot = power(staged(robot=(0.45, 0, 0)), 1, 1, 1.5)
    assert robot.pose.x == pytest.approx(0.55, abs=0.003)
    assert robot.left.travel > 0.2


def test_the_servo_turns_at_the_necks_speed_and_no_further_than_its_range(staged):
    scene = staged(neck__speed_deg=100, neck__range_deg=60).scene
    scene.world.robot.neck_target = 3
    scene.wait_until(0.43)  # 0.03 s of it is the servo's lag.
    assert math.degrees(scene.world.robot.pose.neck) == pytest.approx(40, abs=1)
    scene.wait_until(1)
    assert math.degrees(scene.world.robot.pose.neck) == pytest.approx(60, abs=0.2)


def test_a_users_scene_walks_its_partner_which_shoves_the_robot(staged):
    class Walking(Scene):
        def steer(self):
            self.world.partner.pose.x -= 0.1 / 30

    scene = staged(robot=(0, 0, 0), partner=(0.3, 0, 1), kind=Walking).scene
    robot, partner = scene.world.robot.pose, scene.world.partner.pose
    scene.wait_until(1)
    assert (partner.x, partner.y, partner.heading, robot.x) == pytest.approx((0.2, 0, 1, 0), abs=0.001)
    scene.wait_until(3)
    assert robot.x < -0.02
    assert math.dist((robot.x, robot.y), (partner.x, partner.y)) > 0.09


LENS = {"camera__distortion": (-0.3, 0.1, 0, 0, 0), "camera__centre_x": 0.45, "camera__upside_down": True}


@pytest.mark.parametrize("changes", [{}, LENS])
def test_vision_finds_the_collar_and_the_cage_where_they_are(staged, changes):
    seen = staged((0, -0.2, NORTH), (-0.16, 0.2, 0.5), **changes).eye.look().objects
    assert seen["agent"].x == pytest.approx(0.5 - 0.832 * 0.16 / 0.4, abs=0.01)
    assert seen["agent"].distance == pytest.approx(math.hypot(0.16, 0.4), rel=0.05)
    assert seen["agent"].rotation == pytest.approx(0.5 - math.atan2(0.4, -0.16), abs=0.15)
    assert (seen["cage"].x, seen["cage"].distance) == pytest.approx((0.5, 0.8), rel=0.05)


def frame_of(platform):
    platform.eye.look()
    return platform.eye.frame


def test_a_side_lamp_leaves_one_side_in_shade_and_printed_inks_are_duller(staged):
    def green(x, heading, **changes):
        """The saturation and value of the collar's green quadrant, from its east or its west."""
        frame = frame_of(staged((x, 0, heading), (0, 0, heading - math.pi / 4), camera__noise=0, **changes))
        hue, saturation, value = cv2.cvtColor(frame, cv2.COLOR_BGR2HSV)[138, 160].tolist()
        assert 45 < hue < 70
        return saturation, value

    east, west = (0.3, math.pi), (-0.3, 0)
    assert green(*east)[1] == pytest.approx(green(*west)[1], rel=0.1)
    assert green(*east, mujoco__light="side")[1] > 2 * green(*west, mujoco__light="side")[1]
    assert green(*east, mujoco__inks="printed")[0] < 0.7 * green(*east)[0]


def test_a_turning_neck_smears_the_frame_by_the_exposure(staged):
    def light(exposure):
        platform = staged((0, 0, 0), camera__noise=0, camera__exposure=exposure)
        drive(platform, Command(0, 0, 1.5), 0.3)
        return (frame_of(platform)[:, 100:220] / 255) ** 2.2

    sharp = light(None)
    for exposure in 0.01, 0.033:
        blurred = light(exposure)
        misfits = {n: np.abs(cv2.blur(sharp, (n, 1)) - blurred)[:, 25:-25].mean() for n in range(1, 50, 2)}
        pixels = math.radians(240) * exposure * 0.832 * 320
        assert min(misfits, key=misfits.get) == pytest.approx(pixels, abs=2)


@pytest.mark.usefixtures("mujoco_platform")
def test_a_jammed_wheel_stops_the_run():
    with pytest.raises(RobotError, match="wheel"):
        train(
            "guidance",
            on="mujoco",
            episodes=2,
            break_="wheel",
            settings={"camera.width": 160, "camera.height": 120},
        )


@pytest.fixture
def furnished(mujoco_platform, make_profile):
    """The platform in a world with these tables, with the robot at the origin and facing +x."""
    with ExitStack() as stack:

        def furnish(changes=(), **tables):
            world = {"robot": {"at": (0, 0), "heading_deg": 0}, **tables}
            platform = stack.enter_context(mujoco_platform(make_profile(world=world, **dict(changes))))
            platform.reset(np.random.default_rng(0))
            return platform

        yield furnish


def test_a_lidar_sees_every_kind_of_solid_and_body(furnished):
    lidar = {"top": {"kind": "lidar", "rays": 8, "noise": 0, "noise_share": 0}}
    platform = furnished(
        {"sensors": lidar},
        outline=[(-2, -2), (-2, 2), (1, 2), (2, 1), (2, -2)],
        wall=[{"points": [(1, -0.2), (1, 0.2)], "thickness": 0.1}],
        box=[{"at": (0, 1), "size": (0.2, 0.2), "heading_deg": 45}],
        disc=[{"at": (-1, 0), "radius": 0.3}],
        partner=[{"at": (-1, 1)}, {"at": (-0.5, -0.5)}],
        pushable=[{"name": "ball", "at": (0, -0.6), "radius": 0.04}],
        marker=[{"name": "dock", "at": (1, -1), "heading_deg": 135, "aruco": 0}],
    )
    bearings = np.degrees(platform.profile.sensors["top"].bearings).round() % 360
    ranges = dict(zip(bearings, platform.robot.read().scans["top"].ranges, strict=True))
    root = math.sqrt(2)
    truth = 0.95, 1.5 * root, 1 - 0.1 * root, root - 0.05, 0.7, root / 2 - 0.05, 0.56, root - 0.002
    assert [ranges[45 * eighth] for eighth in range(8)] == pytest.approx(truth, abs=0.002)


def test_a_turned_map_blocks_rays_and_bodies_where_its_cells_are(furnished):
    free = np.ones((10, 20), bool)
    free[:3, 8:12] = False
    # Its rows run along +y, so it spans x from -0.4 to 0.6, and the blocked cells start at x = 0.3.
    platform = furnished(map=OccupancyMap.of(free, 0.1, (0.6, -0.9, NORTH)).model_dump())
    world = platform.scene.world
    ways = (1, 0), (0, 1), (-1, 0), (0, -1), (0.6, 0.8), (0.8, -0.6)
    ranges = [world.cast(world.robot, *way, 5) for way in ways]
    assert ranges == pytest.approx([0.3, 1.1, 0.4, 0.9, 1, 0.75], abs=1e-4)
    assert power(platform, 1, 1, 1.5).pose.x == pytest.approx(0.25, abs=0.003)


def test_a_pushed_thing_slides_until_a_wall_holds_it(furnished):
    platform = furnished(size=(0.8, 0.8), pushable=[{"name": "ball", "at": (0.25, 0)}])
    ball = platform.scene.world.pushables["ball"].pose
    robot = power(platform, 0.4, 0.4, 2.3).pose
    assert ball.x > 0.29
    assert math.dist((ball.x, ball.y), (robot.x, robot.y)) == pytest.approx(0.08, abs=0.003)
    power(platform, 0.4, 0.4, 1.5)
    assert ball.x == pytest.approx(0.37, abs=0.003)


def test_a_partner_cannot_be_walked_through_a_wall(staged):
    class Blind(Scene):
        def steer(self):
            self.world.partner.pose.x += 0.3 / 30

    scene = staged(kind=Blind).scene
    scene.wait_until(2)
    assert scene.world.partner.pose.x == pytest.approx(0.55, abs=0.01)


def test_vision_finds_a_marker_and_a_ball_but_not_a_partner_behind_a_box(furnished):
    seen = (
        furnished(
            size=(2, 2),
            marker=[{"name": "dock", "at": (0.5, 0), "heading_deg": 210, "aruco": 7}],
            pushable=[{"name": "ball", "at": (0.6, 0.2), "hue": 270}],
            box=[{"at": (0.4, -0.15), "size": (0.05, 0.1)}],
            partner=[{"at": (0.8, -0.3)}],
        )
        .eye.look()
        .objects
    )
    assert seen.keys() == {"dock", "ball"}
    assert (seen["dock"].x, seen["dock"].distance) == pytest.approx((0.5, 0.5), abs=0.02)
    assert seen["dock"].rotation == pytest.approx(math.radians(30), abs=0.2)
    assert (seen["ball"].x, seen["ball"].distance) == pytest.approx((0.223, 0.632), abs=0.04)


@pytest.mark.parametrize(
    ("module", "advice"), [(None, r"tlrl-embedded\[mujoco\]"), (SimpleNamespace(__spec__=()), "libosmesa6")]
)
def test_without_the_extra_or_opengl_it_says_what_to_install(module, advice, monkeypatch, tmp_path):
    for name in [name for name in sys.modules if name.startswith("tlrl_embedded.platforms.mujoco")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "mujoco", module)
    with pytest.raises(ValueError, match=advice):
        train("approach", on="mujoco", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
