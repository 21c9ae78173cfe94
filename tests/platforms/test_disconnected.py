import math

import cv2
import numpy as np
import pytest

from benchmarks.calibrate import HandledRobot
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.platforms.hardware import HardwarePlatform
from tlrl_embedded.sim.scene import Scene

BELIEVED = Profile()


def truth(changes):
    return BELIEVED.updated(changes, "truth")


def drive(robot, clock, command, seconds):
    for _ in range(round(seconds * 20)):
        robot.send(command)
        clock.wait_until(clock.now() + 0.05)
    return robot.read()


def test_lifted_wheels_count_and_the_neck_turns_while_the_robot_stays():
    platform = HandledRobot(truth({"neck.centre_us": 1400}))
    platform.place(Pose(0.1, 0, 0, 0), Pose(-0.3, 0, 0, 0))
    with platform.connect(BELIEVED) as robot:
        platform.lift(True)
        assert drive(robot, platform.clock, Command(0.1, 0.1, 0), 1).left == pytest.approx(0.09, abs=0.01)
        pose = platform.world.robot.pose
        assert (pose.x, pose.neck) == pytest.approx((0.1, math.radians(10)))
        platform.lift(False)
        assert drive(robot, platform.clock, Command(0.1, 0.1, 0), 1).left == pytest.approx(0.19, abs=0.01)
        assert pose.x == pytest.approx(0.195, abs=0.01)


def test_each_ir_sensor_has_its_own_curve():
    true_profile = truth({"ir.gains": (30, 20, 20, 20), "ir.angles_deg": (0, 0, 180, 180), "ir.noise": 0})
    platform = HandledRobot(true_profile)
    platform.place(Pose(0.425, 0, 0, 0), Pose(-0.3, 0, 0, 0))
    # The wall is 0.125 m off, and 30 / (0.125 + 0.025) counts mean 0.075 m at a gain of 20.
    for profile, ranges in (BELIEVED, (0.075, 0.125)), (true_profile, (0.125, 0.125)):
        with platform.connect(profile) as robot:
            assert drive(robot, platform.clock, Command(0, 0, 0), 0.1).ir[:2] == pytest.approx(
                ranges, abs=1e-3
            )


def test_frames_come_at_the_true_rate_and_late():
    platform = HandledRobot(truth({"camera.rate": 20, "camera.latency": 0.2, "camera.noise": 0}))
    with platform.connect(BELIEVED) as robot:
        still, start = platform.next_frame()
        changed = {}
        for _ in range(8):
            robot.send(Command(0, 0, 0.5))
            frame, arrival = platform.next_frame()
            changed[round(arrival - start, 3)] = not np.array_equal(frame, still)
    assert changed == {round(0.05 * n, 3): n > 4 for n in range(1, 9)}


def test_a_task_runs_on_the_truth_and_is_told_the_belief():
    hidden = truth({"neck.us_per_deg": -10, "camera.latency": 0.15})
    with VirtualPlatform(BELIEVED, Scene, truth=hidden) as platform:
        platform.reset(np.random.default_rng(0))
        reading = drive(platform.robot, platform.clock, Command(0, 0, 0.3), 0.3)
        assert (reading.neck, platform.scene.world.robot.pose.neck) == pytest.approx((0.3, -0.3), abs=0.01)
        assert platform.eye.look().time == pytest.approx(platform.clock.now() - 0.05)


def test_hardware_gives_each_frame_once_and_then_says_why_not(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (320, 240))
    for level in range(0, 200, 40):
        writer.write(np.full((240, 320, 3), level, np.uint8))
    writer.release()
    levels = []
    with (
        HardwarePlatform(truth({"camera.source": str(tmp_path / "clip.avi")})).disconnected() as platform,
        pytest.raises(RobotError, match="has ended"),
    ):
        levels.extend(platform.next_frame()[0].mean() for _ in range(6))
    assert levels
    assert levels == sorted(set(levels))
