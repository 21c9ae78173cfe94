"""The commands, against the model of ROSArduinoBridge on a pty.

What is expected here was also seen with the firmware itself in the model's place, running in simavr.
"""

import json
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from firmware_bridge.emulators.ros_arduino import RosArduino
from firmware_bridge.emulators.server import Server
from tlrl_embedded.platforms.wiring import Wiring

PROFILE = """
board = {{port = "{port}", protocol = "ros_arduino_bridge"}}
ros.ir_pins = [0, 1, 2, 3]
neck.range_deg = 0
camera.source = "none.avi"
safety = {{command_timeout = 0.25, max_age = 1}}
twin.spread = 0
"""
# The wall is 0.15 m ahead of the rim. The reward is how far the left wheel has turned.
TASK = """
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.toolkit import Axis, Command, Layer, Scene, Task

class Facing(Scene):
    def place(self):
        return Pose(0.4, 0, 0, 0), Pose(0, 0, 0, 0)

    def succeeded(self):
        return 0.48 < self.world.robot.pose.x < 0.54

class Drive(Task):
    axes, layers, actions = [Axis("x", 0, 1, bins=2)], [Layer(["x"])], ["go"]
    scene = Facing
    primitive_time = time_limit = {seconds}

    def command(self, action):
        return Command({left}, {right}, 0)

    def observe(self):
        return [0]

    def judge(self):
        return self.reading.left, False
"""
TRAIN = "train drive.py:Drive --robot robot.toml --episodes 1 --out run"
BENCH = f"{TRAIN} --on bench --wheels-up"


@pytest.fixture
def plug_in(make_scene):
    """Serves a board whose wheels are in the air, and gives a list that gathers its left wheel's speeds."""

    def plug(board):
        scene, done, speeds = make_scene(), threading.Event(), []
        wiring = Wiring(board, scene, lifted=True)

        def advance_to(seconds):
            wiring.wait_until(seconds)
            speeds.append(scene.world.robot.left.speed)

        server = stack.enter_context(Server(board))
        serving = threading.Thread(target=server.serve, args=(advance_to, done.is_set))
        serving.start()
        stack.callback(serving.join)
        stack.callback(done.set)
        Path("robot.toml").write_text(PROFILE.format(port=server.path))
        return speeds

    with ExitStack() as stack:
        yield plug


def write_task(left, right, seconds):
    Path("drive.py").write_text(TASK.format(left=left, right=right, seconds=seconds))


def doctor(tlrl, *options):
    # The status is 1 because there is no camera.
    lines = tlrl("doctor --robot robot.toml --json", *options, status=1).stdout.splitlines()
    return {finding["check"]: finding for finding in map(json.loads, lines)}


def test_the_reflex_stops_a_robot_that_is_steering(plug_in, spawn, rows):
    plug_in(RosArduino())
    write_task(0.15, 0.14, seconds=2)
    host = spawn(BENCH)
    assert host.wait(60) == 0, host.stderr.read()
    assert rows("run")[0]["success"] == "1"


def test_a_wheel_whose_encoder_is_lost_does_not_run_away(plug_in, spawn):
    board = RosArduino()
    wired = board.set_inputs
    board.set_inputs = lambda left, *others: wired(0, *others)
    speeds = plug_in(board)
    write_task(-0.15, -0.15, seconds=3)
    host = spawn(BENCH)
    assert "left wheel is driven and does not turn" in host.communicate(timeout=60)[1]
    assert host.returncode == 1
    # Full power gives 0.35 m/s.
    assert 0.05 < -min(speeds) < 0.25


@pytest.mark.parametrize(("seconds", "metres"), [(0.5, 0.0273), (1, 0.0963)])
def test_the_twin_starts_as_slowly_as_the_firmware(tlrl, rows, seconds, metres):
    Path("robot.toml").write_text(PROFILE.format(port="unused"))
    write_task(0.25, 0.25, seconds)
    tlrl(TRAIN)
    assert float(rows("run")[0]["reward"]) == pytest.approx(metres, abs=0.003)


@pytest.mark.parametrize("ticks_per_metre", [1500, 7000])
def test_a_slow_start_is_not_taken_for_a_jam(tlrl, rows, ticks_per_metre):
    Path("robot.toml").write_text(PROFILE.format(port="unused"))
    write_task(-0.07, 0.07, seconds=8)
    sluggish = "--set wheels.dead_band=0.3 --set wheels.lag=0.3"
    tlrl(f"{TRAIN} {sluggish} --set wheels.ticks_per_metre={ticks_per_metre}")
    assert float(rows("run")[0]["reward"]) < -0.05


@pytest.mark.parametrize(("pins", "stops_short"), [("[0, 1, 2, 3]", "1"), ("[]", "0")])
def test_the_twin_has_only_the_ir_sensors_that_are_wired(tlrl, rows, pins, stops_short):
    Path("robot.toml").write_text(PROFILE.format(port="unused").replace("[0, 1, 2, 3]", pins))
    write_task(0.15, 0.14, seconds=2)
    tlrl(TRAIN)
    assert rows("run")[0]["success"] == stops_short


def test_the_doctor_moves_both_wheels_of_a_healthy_robot(plug_in, tlrl):
    plug_in(RosArduino())
    found = doctor(tlrl, "--move")
    assert [check for check in found if found[check]["status"] == "failed"] == ["camera"]
    assert all("counts forward" in found[f"{side} wheel"]["detail"] for side in ("left", "right"))


def test_a_build_without_a_base_is_named(plug_in, tlrl):
    plug_in(RosArduino("listed", base=False))
    assert "define USE_BASE" in doctor(tlrl)["firmware"]["detail"]
    write_task(0.1, 0.1, seconds=1)
    assert "define USE_BASE" in tlrl(BENCH, status=2).stderr


def test_a_build_without_servos_is_told_what_they_would_cost(plug_in, tlrl):
    plug_in(RosArduino())
    with Path("robot.toml").open("a") as profile:
        profile.write("ros.servo = 0")
    detail = doctor(tlrl)["firmware"]["detail"]
    assert "leave out ros.servo" in detail
    assert "take the PWM from D9 and D10" in detail
