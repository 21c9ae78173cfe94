import json
import signal
import tomllib
from pathlib import Path

import pytest

from firmware_bridge.emulators.ros_arduino import RosArduino
from firmware_bridge.emulators.server import Server
from tlrl_embedded.platforms.wiring import Wiring

BENCH = "--on bench --robot robot.toml"

# The wall is 0.2 m ahead of the simulated robot's rim, and the reward is the distance that IR then gives.
TO_THE_WALL = """
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.toolkit import Axis, Command, Layer, Scene, Task

class Facing(Scene):
    def place(self):
        return Pose(0.35, 0, 0, 0), Pose(0, 0, 0, 0)

    def succeeded(self):
        pose = self.world.robot.pose
        return 0.48 < pose.x < 0.55 and abs(pose.neck - 0.5) < 0.02

class Drive(Task):
    axes, layers, actions = [Axis("x", 0, 1, bins=2)], [Layer(["x"])], ["go"]
    scene, primitive_time, time_limit = Facing, 1.2, 1.2

    def command(self, action):
        return Command(0.2, 0.2, 0.5)

    def observe(self):
        return [0]

    def judge(self):
        return self.reading.ir[0], False
"""


def test_bench_completes_episodes_against_emulate(spawn, rows):
    emulator = spawn("emulate --wheels-up")
    port = emulator.stdout.readline().strip()
    Path("robot.toml").write_text(f'board.port = "{port}"\nsafety = {{command_timeout = 0.25, max_age = 1}}')
    Path("wall.py").write_text(TO_THE_WALL)
    host = spawn(f"train wall.py:Drive {BENCH} --wheels-up --episodes 2 --out run")
    _, errors = host.communicate(timeout=60)
    assert host.returncode == 0, errors
    assert [row["success"] for row in rows("run")] == ["1", "1"]
    assert all(float(row["reward"]) < 0.05 for row in rows("run"))
    assert "Latency in ms" in errors
    assert json.loads(Path("run/summary.json").read_text())["latency_ms"]["late"]["count"] == 72
    assert tomllib.loads(Path("run/config.toml").read_text())["versions"]["firmware"]
    emulator.send_signal(signal.SIGINT)
    assert emulator.wait(60) == 0


def test_the_profile_picks_the_ros_arduino_bridge_driver(spawn, make_scene):
    board, scene = RosArduino(), make_scene()
    with Server(board) as server:
        Path("robot.toml").write_text(
            f'board = {{port = "{server.path}", protocol = "ros_arduino_bridge"}}\n'
            "ros.ir_pins = [0, 1, 2, 3]\nneck.range_deg = 0\nsafety = {command_timeout = 0.25, max_age = 1}"
        )
        line = f"train guidance --method scripted {BENCH} --wheels-up --episodes 1 --out run"
        host = spawn(line, "--set", "time_limit=0.5")
        server.serve(Wiring(board, scene, lifted=True).wait_until, lambda: host.poll() is not None)
    assert host.returncode == 0, host.stderr.read()
    assert abs(scene.world.robot.left.travel) + abs(scene.world.robot.right.travel) > 0.01
    assert tomllib.loads(Path("run/config.toml").read_text())["versions"]["firmware"] == "ROSArduinoBridge"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--on bench --wheels-up", "needs --robot"),
        (BENCH, "add --wheels-up"),
        (f"{BENCH} --wheels-up --seeds 2", "one seed"),
        ("--wheels-up", "is for a robot on the bench"),
    ],
)
def test_bench_is_refused_before_any_port_is_opened(refused, options, message):
    Path("robot.toml").write_text('board.port = "absent"')
    assert message in refused(f"train guidance {options} --out run")
    assert not Path("run").exists()
