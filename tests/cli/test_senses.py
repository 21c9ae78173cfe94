import json
from pathlib import Path

import pytest

from tlrl_embedded.recording.messages import TickMessage
from tlrl_embedded.recording.reader import Recording

BARE = "ir.angles_deg = []\ncamera.present = false\nneck.range_deg = 0\n"
TASK = """
from tlrl_embedded.toolkit import Axis, Command, Layer, Pose, Reading, Scan, Scene, Task

class NearAWall(Scene):
    def place(self):
        return Pose(0.25, 0.0, 0.0, 0.0), Pose(-0.5, -0.5, 0.0, 0.0)

    def succeeded(self):
        blind = {sensor.kind for sensor in self.profile.sensors.values()} & {"ir", "lidar"}
        least = 0.1 if blind else 0.035
        return least < 0.55 - self.world.robot.pose.x < least + 0.12

class Charge(Task):
    axes = (Axis("range", 0, 1, bins=4),)
    layers = (Layer(["range"]),)
    actions, needs, scene, time_limit = ("go",), ("front",), NearAWall, 4.0

    def command(self, action):
        return Command(0.25, 0.25, 0.0)

    def observe(self):
        return [self.reading.scans["front"].nearest]

    def judge(self):
        return 0.0, False

class Blind(Charge):
    needs = ()

    def observe(self):
        return [0]

class Base:
    def __init__(self, profile, clock):
        self.clock = clock

    def read(self):
        now = self.clock.now()
        return Reading(now, 0, 0, 0, (), (), 7.4, scans={"front": Scan(now, (float("inf"), 0.1))})

    def send(self, command):
        with open("sent", "a") as log:
            print(command.left, file=log)

    def stop(self):
        pass
"""
TRAIN = "train mine.py:Charge --robot robot.toml --episodes 1 --out run"


@pytest.fixture(autouse=True)
def _task(_in_a_scratch_folder):
    Path("mine.py").write_text(TASK)


def fit(kind, more=""):
    Path("robot.toml").write_text(f'{BARE}sensors.front.kind = "{kind}"\n{more}')


@pytest.mark.parametrize("on", ["sim", "virtual"])
@pytest.mark.parametrize("kind", ["ir", "sonar", "tof", "lidar"])
def test_a_robot_with_one_sensor_and_nothing_else_stops_short_of_a_wall(tlrl, rows, kind, on):
    fit(kind)
    tlrl(TRAIN, "--on", on)
    assert rows("run")[0]["success"] == "1"


@pytest.mark.parametrize("on", ["sim", "virtual"])
def test_absent_parts_raise_nothing_and_stop_nothing(tlrl, rows, on):
    Path("robot.toml").write_text(BARE)
    tlrl(TRAIN.replace("Charge", "Blind"), "--on", on)
    assert (rows("run")[0]["success"], rows("run")[0]["steps"]) == ("0", "8")


def test_a_broken_sensor_stops_the_run(tlrl):
    fit("sonar")
    line = TRAIN.replace("Charge", "Blind")
    assert "sonar sensors.front gives no signal" in tlrl(line, "--break", "ranges", status=1).stderr


def test_scans_are_recorded_and_replay_alike(tlrl):
    fit("lidar")
    tlrl(TRAIN, "--record")
    path = Path("run/recordings/0001.mcap")
    scans = [tick.reading.value().scans["front"] for tick in Recording(path).messages(TickMessage)]
    assert (len(scans[0].ranges), scans[0].ranges[0]) == (360, pytest.approx(0.35, abs=0.03))
    assert "0 actions and 0 states differ in 8" in tlrl("replay --task mine.py:Charge", path).output


def test_a_users_class_delivers_scans_which_the_reflex_heeds(tlrl):
    own = 'board.robot = "mine.py:Base"\nwheels.encoders = false\nsafety.max_age = 1\n'
    line = f"{TRAIN} --on hardware --yes --overwrite --set time_limit=0.1"
    fit("lidar", f"{own}sensors.front.rays = 2\nsensors.front.angle_deg = 180")
    tlrl(line)
    assert set(Path("sent").read_text().split()) <= {"0.0", "-0.0"}
    fit("lidar", own)
    assert "360 ranges" in tlrl(line, status=2).stderr


def test_the_doctor_checks_each_sensor_and_skips_what_is_absent(tlrl):
    fit("sonar")
    lines = tlrl("doctor --on virtual --robot robot.toml --move --json").stdout.splitlines()
    found = {finding["check"]: finding["status"] for finding in map(json.loads, lines)}
    checks = "sensors.front", "left wheel", "IR", "camera", "neck"
    assert [found[check] for check in checks] == ["ok", "ok", "skipped", "skipped", "skipped"]


@pytest.mark.parametrize(
    ("profile", "line", "message"),
    [
        (BARE, "train guidance", "Guidance needs 'camera', which this robot lacks"),
        ("", "train mine.py:Charge", "needs 'front', which this robot lacks: it has camera, ir, neck"),
        ('sensors.top.kind = "lidar"', "train guidance --on hardware --yes", "cannot deliver the lidar"),
        ('sensors.top.kind = "lidar"', "train approach --set approach.distance=0.15", "blind zone"),
        ('sensors.top.kind = "radar"', "train guidance", "one of ir, sonar, tof, lidar"),
        ('sensors.a = {kind = "tof", x = 0.3}', "train guidance", "outside the body"),
        ('sensors.a = {kind = "tof", blind = 2}', "train guidance", "must reach past its blind zone"),
        ('sensors.a = {kind = "tof", rait = 2}', "train guidance", "'rate'"),
        ('sensors.camera.kind = "tof"', "train guidance", "another sense"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_opens(refused, profile, line, message):
    Path("robot.toml").write_text(profile)
    assert message in refused(line, "--robot", "robot.toml", "--out", "run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("approach --set approach.distance=0.5", ""),
        ("approach --set approach.distance=1.5", "The collar is too small for this task"),
        ("approach --set approach.distance=1.5 --set collar.height=0.1 --set collar.diameter=0.1", ""),
        ("guidance --set posts.diameter=0.01", "Each of the cage's posts is too small"),
        ("guidance --set sensors.top.kind=lidar", "For sensors.top the guide stops"),
    ],
)
def test_training_warns_of_what_the_robot_cannot_sense(tlrl, line, warning):
    said = tlrl(f"train {line} --episodes 1 --set time_limit=1 --out run").stderr
    assert said.startswith(warning) if warning else "too small" not in said
