"""`--break`: each failed part stops the robot in time, is named, and teaches nothing."""

import json
import math
import re
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.tasks.episode import RobotEpisode

NAMED = {
    "wheel": "left wheel is driven and does not turn.*free the wheel",
    "encoder": "encoder is dead.*encoder's wires",
    "ranges": "range sensor 0 .at 20 degrees. gives no signal; check the wires",
    "camera": "camera is frozen.*plug the camera in again",
    "battery": "battery is low, at 5.0 V; charge it",
    "bridge": "motor bridge",
}
CHEAP = """
camera = {latency = 0.2, rate = 15}
wheels = {lag = 0.3, dead_band = 0.3, slip = 0.1}
neck.speed_deg = 120
"""
HARDWARE = "--on hardware --robot robot.toml --yes"
PATIENT = "safety = {command_timeout = 0.25, max_age = 1}"
OWN_TASKS = """
import math
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.toolkit import Axis, Layer, Reading, Scene, Sighting, Task

class Facing(Scene):
    def place(self):
        return Pose(0, -0.5, math.pi / 2, 0), Pose(0, 0.05, 0, 0)

class Ram(Task):
    axes = (Axis("gap", 0, 1, 4),)
    layers = (Layer(("gap",)),)
    actions = ("forward",)
    scene = Facing

    def observe(self):
        return (self.reading.ir[0],)

    def judge(self):
        return 1.0, False

class AtWall(Facing):
    def place(self):
        return Pose(0.2, 0, 0, 0), Pose(-0.4, 0.4, 0, 0)

class RamWall(Ram):
    scene = AtWall

class Spin(Ram):
    actions = ("turn left",)

class Wait(Ram):
    actions = ("wait",)

class WinsLate(Spin):
    def judge(self):
        return 1.0, self.reading.time > 2.2

class Jammed:
    ranges = 0.3

    def __init__(self, profile, clock):
        self.now = clock.now

    def read(self):
        return Reading(self.now(), 0, 0, 0, (self.ranges,) * 4, (0.9, 0.1, 0.5), math.nan)

    def look(self):
        return Sighting(self.now(), {})

    def send(self, command):
        return command

    def stop(self):
        pass

class Unplugged(Jammed):
    ranges = math.nan
"""


@pytest.fixture(autouse=True)
def _own_tasks(_in_a_scratch_folder):
    Path("own.py").write_text(OWN_TASKS)


@pytest.fixture
def worlds(monkeypatch):
    """Each episode's simulated world, for the ground truth."""
    found, start = [], RobotEpisode.start

    def noting(self):
        found.append(self.platform.scene.world)
        return start(self)

    monkeypatch.setattr(RobotEpisode, "start", noting)
    return found


def moves_learned(folder):
    with np.load(f"{folder}/policy.npz") as policy:
        return int((policy["learner/moments"]["action"] >= 0).sum())


@pytest.mark.parametrize("on", ["sim", "virtual"])
@pytest.mark.parametrize("part", NAMED)
def test_a_broken_part_stops_the_robot_is_named_and_teaches_nothing(tlrl, rows, worlds, part, on):
    result = tlrl(f"train own.py:Spin --on {on} --break {part} --rearm --record --out run", status=1)
    assert re.search(NAMED[part], result.stderr)
    world, [row] = worlds[-1], rows("run")
    assert 2 < world.time < 4
    assert row["success"] == "0"
    # Four primitives end by 2 s, and the last of them ends on the broken part's first reading.
    assert moves_learned("run") in (3, 4)
    taught = tlrl("train own.py:Spin --recordings run --out taught").stdout
    assert f"Learned from {moves_learned('run')} recorded moves" in taught


@pytest.mark.parametrize("on", ["sim", "virtual"])
@pytest.mark.parametrize("task", ["Ram", "RamWall"])
def test_dead_ranges_stop_it_before_contact(tlrl, worlds, task, on):
    tlrl(f"train own.py:{task} --on {on} --break ranges --out run", status=1)
    robot, partner = worlds[-1].robot.pose, worlds[-1].partner.pose
    gap = min(math.dist((robot.x, robot.y), (partner.x, partner.y)) - 0.1, 0.55 - robot.x)
    assert 0.02 < gap < 0.17


def test_ranges_that_float_at_a_likely_value_are_caught_by_the_camera(tlrl, worlds, monkeypatch):
    read = SerialRobot.read
    monkeypatch.setattr(SerialRobot, "read", lambda self: replace(read(self), ir=(0.28,) * 4))
    errors = tlrl("train own.py:Ram --on virtual --out run", status=1).stderr
    assert "misses what the camera sees" in errors
    assert worlds[-1].partner.pose.y - worlds[-1].robot.pose.y > 0.1 + 0.05


def test_a_frozen_picture_wins_no_episode(tlrl, rows):
    tlrl("train own.py:WinsLate --episodes 1 --out sound")
    tlrl("train own.py:WinsLate --episodes 1 --break camera --out frozen", status=1)
    assert [rows(run)[0]["success"] for run in ("sound", "frozen")] == ["1", "0"]


def test_a_part_stays_broken_in_later_episodes(tlrl, rows):
    tlrl("train own.py:Spin --set time_limit=1.5 --break wheel --out run", status=1)
    assert len(rows("run")) == 3


@pytest.mark.parametrize(
    "line",
    [
        "Spin --break encoder --on virtual --set wheels.encoders=false",
        "Spin --break battery --set battery.pause_below=0",
        "Spin --break ranges --set ir.unplugged_below=0",
        "Wait --break camera --on virtual",
        "Spin --set arena.size=100 --set ir.noise=0",
        "Ram --set safety.max_acceleration=0.05 --on virtual",
        "Ram --set wheels.ticks_per_metre=100 --on virtual",
    ],
)
def test_what_is_absent_idle_slow_or_coarse_raises_nothing(tlrl, line):
    tlrl(f"train own.py:{line} --episodes 1 --set time_limit=6 --out run")


@pytest.mark.parametrize(("on", "episodes"), [("sim", 20), ("virtual", 1)])
def test_a_cheap_robot_raises_no_alarm(tlrl, on, episodes):
    Path("cheap.toml").write_text(CHEAP)
    tlrl(f"train guidance --method random --robot cheap.toml --on {on} --episodes {episodes} --out run")


def test_ros_arduino_bridges_overshoot_is_no_alarm_and_its_stuck_bridge_is(tlrl):
    ros = 'board.protocol = "ros_arduino_bridge"\nros.ir_pins = [0, 1, 2, 3]\nneck.range_deg = 0\n'
    Path("slow.toml").write_text(ros + "wheels = {lag = 0.3, dead_band = 0.3, ticks_per_metre = 16500}")
    Path("quick.toml").write_text(ros)
    tlrl("train guidance --method random --robot slow.toml --episodes 2 --out slow")
    assert (
        "motor bridge"
        in tlrl("train guidance --robot quick.toml --break bridge --out quick", status=1).stderr
    )


def test_an_emulated_board_breaks_under_a_run_on_hardware(tlrl, spawn, write_video):
    write_video("camera.avi", 300)
    emulator = spawn("emulate --break encoder")
    port = emulator.stdout.readline().strip()
    Path("robot.toml").write_text(f'board.port = "{port}"\ncamera.source = "camera.avi"\n{PATIENT}')
    errors = tlrl(f"train own.py:Spin {HARDWARE} --out run", status=1).stderr
    emulator.send_signal(signal.SIGINT)
    assert re.search(NAMED["encoder"], errors)


def test_a_still_video_is_a_frozen_camera_only_while_the_wheels_turn(tlrl, port, write_video):
    write_video("camera.avi", 300, frozen=True)
    Path("robot.toml").write_text(f'board.port = "{port}"\ncamera.source = "camera.avi"\n{PATIENT}')
    tlrl(f"train own.py:Wait {HARDWARE} --episodes 1 --set time_limit=1.5 --out still")
    assert re.search(NAMED["camera"], tlrl(f"train own.py:Spin {HARDWARE} --out run", status=1).stderr)


@pytest.mark.parametrize(
    ("command", "base", "part"),
    [
        (f"train own.py:Spin {HARDWARE} --out run", "Jammed", "wheel"),
        ("follow --robot robot.toml", "Unplugged", "ranges"),
    ],
)
def test_a_users_own_robot_is_supervised(tlrl, command, base, part):
    Path("robot.toml").write_text(f'board.robot = "own.py:{base}"\ncamera.eye = "own.py:{base}"\n{PATIENT}')
    assert re.search(NAMED[part], tlrl(command, status=1).stderr)


def test_unattended_it_tries_to_work_a_jammed_wheel_free(tlrl):
    errors = tlrl("train own.py:Spin --unattended --break wheel --out run", status=1).stderr
    assert re.search("Stuck: its left wheel.*after 6 tries", errors, re.DOTALL)
    assert moves_learned("run") == 4


def test_unattended_it_waits_out_a_flat_battery(tlrl, rows):
    tlrl("train own.py:Spin --unattended --break battery --episodes 2 --set time_limit=5 --out run")
    assert json.loads(Path("run/summary.json").read_text())["unattended"]["battery_pauses"] == 1
    assert [float(row["seconds"]) < 4 for row in rows("run")] == [True, False]


@pytest.mark.parametrize("part", ["ranges", "camera", "bridge"])
def test_unattended_other_parts_end_the_run(tlrl, part):
    errors = tlrl(f"train guidance --unattended --break {part} --out run", status=1).stderr
    assert re.search(NAMED[part], errors)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("train capture --break wheel --out run", "has no robot"),
        ("train guidance --break wheel --seeds 2 --out run", "leave out --seeds"),
        ("train guidance --break weel --out run", "wheel"),
        ("emulate --break camera", "no camera"),
    ],
)
def test_what_cannot_be_broken_is_refused(refused, line, why):
    assert why in refused(line)


def test_a_full_power_bridge_is_caught_behind_a_slow_regulator(tlrl, rows):
    robot = "--set board.protocol=ros_arduino_bridge --set neck.range_deg=0 --set ros.ir_pins=[0,1,2,3]"
    result = tlrl(f"train approach --method random {robot} --break bridge --out run", status=1)
    assert re.search(NAMED["bridge"], result.stderr)
    assert float(rows("run")[-1]["seconds"]) < 2 + 2
