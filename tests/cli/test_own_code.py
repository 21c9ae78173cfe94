"""A user's own task, eye and robot, beginning with the examples."""

import json
import math
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tlrl_embedded import evaluate, train
from tlrl_embedded.control.real_time import RealClock
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.user_code import load_class

EXAMPLES = Path(__file__).parents[2] / "examples"
PACE = "keep_pace.py:KeepPace"
TRAIN = "train --method two-layer"

TASK = """\
from tlrl_embedded.toolkit import *

class Mine(Task):
    axes = [Axis("range", 0, 1, bins=2)]
    layers = [Layer(["range"])]
    time_limit = 0.2
    primitive_time = 0.1

    def observe(self):
        return [0.5]

    def judge(self):
        return 0.0, False
"""

ROBOT = """\
from pathlib import Path
from tlrl_embedded.toolkit import Reading

class Logger:
    def __init__(self, profile, clock):
        self.clock, self.log = clock, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        Path("log").write_text(" ".join(self.log))

    def read(self):
        return Reading(self.clock.now(), 0, 0, 0, (0.3,) * 4, (), 7.4)

    def send(self, command):
        self.log.append(f"{command.left:g}")
        return command

    def stop(self):
        self.log.append("stop")
"""


@pytest.fixture(autouse=True)
def _leave_no_trace(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])


def test_the_example_task_is_learned_and_carries_to_virtual(tlrl, refused, rows):
    tlrl(f"{TRAIN} --episodes 200 --out run", EXAMPLES / PACE)
    assert sum(row["success"] == "1" for row in rows("run")[-20:]) >= 16
    Path("keep_pace.py").write_text(
        "open('imported', 'w').close()\n" + (EXAMPLES / "keep_pace.py").read_text()
    )
    assert "--task" in refused("run run/policy.npz")
    assert "cannot become" in refused("run run/policy.npz --task keep_pace.py:Circling")
    assert not Path("imported").exists()
    summary = json.loads(tlrl(f"run run/policy.npz --task {PACE} --on virtual --episodes 1 --json").stdout)
    assert summary["success_rate"] == 1


def test_an_own_task_takes_seeds_resume_and_from(tlrl, spawn, rows):
    shutil.copy(EXAMPLES / "keep_pace.py", ".")
    parallel = spawn(f"{TRAIN} {PACE} --episodes 5 --seeds 2 --out both")
    tlrl(f"{TRAIN} {PACE} --episodes 2 --seed 1 --out run")
    tlrl(f"train ./{PACE} --resume --episodes 5 --out run")
    tlrl(f"train {PACE} --from run/policy.npz --episodes 1 --out next")
    assert parallel.wait(60) == 0
    assert rows("both")[5:] == rows("run")
    assert len(rows("next")) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Mine", "class Other", "mine.py has no class 'Mine'; it defines Other"),
        ("(Task):", "(Task)", "mine.py, line 3: SyntaxError"),
        ("(Task)", "", "mine.py, line 3: Mine: a task must be a subclass"),
        ("bins=2", "bins=0", "mine.py, line 4: ValueError: axis 'range': bins"),
        ('Layer(["range"])', 'Layer(["rnage"])', "line 3: Mine: a layer uses the unknown axis 'rnage'"),
        ("layers =", "layer =", "line 3: Mine: it must declare its layers"),
        ("time_limit = 0.2", "actions = ['hop']", "line 3: Mine: it needs a `command`"),
        ("time_limit = 0.2", "scene = 3", "line 3: Mine: its scene"),
        ("def judge", "def reward", "line 3: Mine must define judge"),
        ("[0.5]", "[0.5, 1]", "mine.py, line 9: observe must return a finite number for each axis (range)"),
        ("[0.5]", "[None]", "mine.py, line 9: observe must return"),
        ("0.0, False", "0.0", "mine.py, line 12: judge must return"),
        ("0.0, False", "self.sighting.objects['ball']", "mine.py, line 13: KeyError: 'ball'"),
    ],
)
def test_a_mistake_is_traced_to_its_line(refused, old, new, message):
    Path("mine.py").write_text(TASK.replace(old, new))
    assert message in refused(f"{TRAIN} mine.py:Mine --out run")
    assert not Path("run").exists()


def test_an_exception_costs_no_finished_episode(tlrl, rows):
    Path("mine.py").write_text(TASK.replace("0.0, False", "left.pop(), True") + "left = [1] * 37")
    assert "line 13: IndexError" in tlrl(f"{TRAIN} mine.py:Mine --out run", status=2).stderr
    assert len(rows("run")) == 37


def photograph(marker, right, ahead, turn=0.0):
    """A 6 cm marker on the back of an object that heads `turn` left of the optical axis."""
    focal = 320 / math.tan(math.radians(31))
    image = cv2.aruco.generateImageMarker(
        cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), marker, 60
    )
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    places = [
        (right + 0.03 * u * math.cos(turn), 0.03 * v, ahead + 0.03 * u * math.sin(turn)) for u, v in corners
    ]
    pixels = [(319.5 + focal * x / z, 239.5 + focal * y / z) for x, y, z in places]
    warp = cv2.getPerspectiveTransform(29.5 + 30 * np.float32(corners), np.float32(pixels))
    return cv2.cvtColor(cv2.warpPerspective(image, warp, (640, 480), borderValue=255), cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize(("right", "turn"), [(0.1, 0.5), (-0.05, -0.6)])
def test_the_example_eye_measures_a_marker(right, turn):
    eye = load_class(f"{EXAMPLES}/aruco_eye.py:ArucoEye")(Profile(), RealClock())
    seen = eye.detect(photograph(0, right, 0.4, turn), 0.0).objects["agent"]
    assert seen.x == pytest.approx(0.5 + right / 0.8 / math.tan(math.radians(31)), abs=0.003)
    assert seen.distance == pytest.approx(math.hypot(right, 0.4), rel=0.02)
    assert seen.rotation == pytest.approx(turn + math.atan2(right, 0.4), abs=0.05)
    assert not eye.detect(photograph(7, right, 0.4), 0.0).objects
    assert not eye.detect(np.zeros((480, 640, 3), np.uint8), 0.0).objects


@pytest.fixture
def hardware():
    """A task that races toward the dock, the example eye on a video of it, and a robot that keeps a log."""
    Path("lab").mkdir()
    shutil.copy(EXAMPLES / "aruco_eye.py", "lab")
    Path("lab/robot.py").write_text(ROBOT)
    writer = cv2.VideoWriter("lab/dock.avi", cv2.VideoWriter.fourcc(*"MJPG"), 2, (640, 480))
    for frame in [photograph(2, 0, 0.4)] * 20:
        writer.write(frame)
    writer.release()
    Path("lab/robot.toml").write_text(
        'camera = {eye = "aruco_eye.py:ArucoEye", source = "dock.avi"}\n'
        'board.robot = "robot.py:Logger"\nsafety.max_age = 1'
    )
    racing = "\n    target = 'dock'\n    def command(self, action): return Command(9, 9, 0)"
    Path("mine.py").write_text(TASK.replace("0.0, False", "self.tracker.seen.distance, True") + racing)
    return f"{TRAIN} mine.py:Mine --on hardware --yes --episodes 1 --out run"


def test_an_own_eye_and_robot_run_within_the_limits_and_only_when_named(tlrl, refused, rows, hardware):
    tlrl(f"{hardware} --robot lab/robot.toml")
    assert float(rows("run")[0]["reward"]) == pytest.approx(0.4, abs=0.01)
    assert Path("log").read_text() == "stop 0.25 0.25 0.25 stop"
    Path("lab/robot.py").write_text("open('imported', 'w').close()")
    assert "--robot" in refused("train mine.py:Mine --resume --episodes 2 --out run")
    assert "--robot" in refused("run run/policy.npz --task mine.py:Mine --on hardware")
    Path("mine.py").write_text(TASK)
    tlrl("run run/policy.npz --task mine.py:Mine --episodes 1")
    assert not Path("imported").exists()


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("return command", "raise OSError('unplugged')", 1, "robot.py, line 19: OSError: unplugged"),
        ("* 4", "* 2", 2, "robot.py, line 14: read must return a Reading with 4 IR"),
        ("def stop", "def halt", 2, "robot.py, line 4: Logger must define stop"),
        ("profile, clock", "clock", 2, "robot.py, line 4: Logger must take (profile, clock)"),
    ],
)
def test_a_fault_in_an_own_robot_is_traced_and_stops_it(tlrl, hardware, old, new, status, message):
    Path("lab/robot.py").write_text(ROBOT.replace(old, new))
    assert message in tlrl(f"{hardware} --robot lab/robot.toml", status=status).stderr
    assert not Path("log").exists() or Path("log").read_text().endswith("stop")


@pytest.mark.parametrize(("task", "world"), [("wander.py:Wander", "flat"), ("dock.py:Dock", "dock")])
def test_an_example_in_a_world_learns_what_chance_does_not_do(task, world):
    def success(method, episodes):
        where = EXAMPLES / f"worlds/{world}.toml"
        run = train(f"{EXAMPLES}/{task}", world=where, method=method, episodes=episodes, seed=0)
        return evaluate(run.policy, episodes=5, seed=0).success_rate

    assert success("efficient", 20) >= 0.8
    assert success("random", 1) <= 0.2
