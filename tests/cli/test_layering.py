"""Nothing that a user set is silently lost: not a setting, a limit, a choice not to record, nor a file."""

import json
import shutil
import stat
import tomllib
from operator import attrgetter
from pathlib import Path

import pytest

from tlrl_embedded.model.profile import Safety
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.runs.layering import SAFETY_LIMITS
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.vision.detector import Detector

RELEASED = Path(__file__).parents[1] / "formats/0.1"
TRAIN = "train approach --method sarsa1 --episodes 1 --set time_limit=0.5"
ROBOT = "--robot robot.toml"
RESUME = "train approach --resume --out twin"
CAPTURE = "capture --method sarsa1 --episodes 10"
WEIGHTS = [[0.0] * 5] * 3


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr("tlrl_embedded.runs.training.draw_curve", lambda *_: None)
    monkeypatch.setattr("tlrl_embedded.tasks.predictor_training.WALKS", 1)


def robot(*lines):
    Path("robot.toml").write_text("\n".join(lines))


def stored(folder, key):
    table, name = key.split(".")
    return tomllib.loads(Path(folder, "config.toml").read_text())["robot"][table][name]


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "train approach --from twin --episodes 1 --out twin/next",
        f"{RESUME} --episodes 2",
        "run twin --episodes 1",
    ],
)
def test_a_robots_file_replaces_the_robot_and_spares_the_task_the_world_and_the_limits(tlrl, line):
    robot("wheels.track = 0.1", "partner.pace = 0.3")
    chosen = "--set approach.distance=0.6 --set safety.max_speed=0.16 --set wheels.lag=0.1"
    tlrl(f"{TRAIN} {ROBOT} {chosen} --out twin")
    robot("approach.hold = 3", "safety.stop_distance = 0.06", "arena.size = 2")
    said = tlrl(f"{line} {ROBOT} --set arena.size=3 --record").stderr
    [recording] = Path().rglob("*.mcap")
    used = Recording(recording).profile
    assert (used.approach.distance, used.approach.hold, used.partner.pace, used.arena.size) == (
        0.6,
        3,
        0.3,
        3,
    )
    assert (used.safety.max_speed, used.safety.stop_distance) == (0.16, 0.06)
    assert (used.wheels.track, used.wheels.lag) == (0.09, 0.06)
    changed = {line.split()[0] for line in said.splitlines() if "the policy was trained with" in line}
    assert changed == {"approach.hold", "arena.size", "safety.stop_distance", "wheels.track", "wheels.lag"}
    assert "wheels.lag is 0.06; the policy was trained with 0.1" in said
    assert "safety.max_speed stays 0.16, though robot.toml allows 0.25" in said


def test_every_safety_setting_is_a_limit():
    assert {f"safety.{name}" for name in Safety.model_fields} <= SAFETY_LIMITS.keys()


@pytest.mark.parametrize(
    ("key", "tight", "loose"),
    [
        ("safety.max_speed", 0.25, 0.3),  # The default counts too, once it is given.
        ("safety.max_acceleration", 1, 2),
        ("safety.stop_distance", 0.08, 0.06),
        ("safety.command_timeout", 0.1, 0.15),
        ("safety.max_age", 0.2, 0.5),
        ("ros.max_speed", 0.1, 0.2),
        ("battery.pause_below", 0.92, 0.8),
    ],
)
def test_only_set_loosens_a_limit(tlrl, key, tight, loose):
    robot(f"{key} = {tight}")
    tlrl(f"{TRAIN} {ROBOT} --out twin")
    robot(f"{key} = {loose}")
    for more, value in ("", tight), (ROBOT, tight), (f"--set {key}={loose}", loose):
        tlrl(f"{RESUME} {more}")
        assert stored("twin", key) == value


def test_a_limit_that_nobody_set_follows_the_file(tlrl):
    tlrl(f"{TRAIN} --out twin")
    robot("safety.max_speed = 0.3")
    assert "safety.max_speed is 0.3" in tlrl(f"{RESUME} {ROBOT}").stderr


def test_in_released_rules_a_limit_that_is_not_the_default_counts_as_set(tlrl):
    rules = json.loads((RELEASED / "approach/rules.json").read_text())
    rules["settings"]["robot"]["safety"]["max_speed"] = 0.16
    rules["settings"]["robot"]["approach"]["distance"] = 0.6
    Path("rules.json").write_text(json.dumps(rules))
    robot("safety.max_acceleration = 5")
    tlrl(f"run rules.json {ROBOT} --episodes 1 --set time_limit=0.5 --record")
    kept = attrgetter("safety.max_speed", "safety.max_acceleration", "approach.distance")
    assert kept(Recording(Path("recordings/0001.mcap")).profile) == (0.16, 5, 0.6)


def test_resuming_rereads_the_robots_file_only_to_tighten_limits(tlrl, refused, monkeypatch):
    robot("safety.max_acceleration = 2")
    tlrl(f"{TRAIN} {ROBOT} --set safety.max_acceleration=3 --out twin")
    robot(
        "safety = {max_acceleration = 2, max_speed = 0.1}", "wheels.track = 0.2", 'board.robot = "no.py:No"'
    )
    folder = Path("twin").absolute()
    monkeypatch.chdir(folder)
    for command in "service", "train --resume":
        said = tlrl(f"{command} approach --out", folder).stderr
        assert "safety.max_speed is 0.1; the policy was trained with 0.25" in said
    monkeypatch.chdir("..")
    profile = Policy.load(folder / "policy.npz").config.robot
    assert (profile.safety.max_speed, profile.safety.max_acceleration) == (0.1, 3)
    assert (profile.wheels.track, profile.board.robot) == (0.09, None)
    robot("safety.max_sped = 0.05")
    assert "max_sped" in refused(RESUME)
    Path("robot.toml").unlink()
    assert "robot.toml has gone" in tlrl(RESUME).stderr
    assert stored("twin", "safety.max_speed") == 0.1


def test_the_layers_are_checked_together(tlrl, refused):
    robot("safety.stop_distance = 0.22")
    assert "approach.distance" in refused(f"{TRAIN} {ROBOT} --out twin")
    tlrl(f"{TRAIN} {ROBOT} --set approach.distance=0.6 --out twin")


def test_a_predictor_that_was_fitted_since_training_is_used(tlrl):
    tlrl(f"{TRAIN} --out twin")
    robot(f"predictor.weights = {WEIGHTS}")
    tlrl(f"run twin {ROBOT} --episodes 1 --record")
    tlrl(f"{RESUME} {ROBOT}")
    for user in Recording(Path("twin/recordings/0001.mcap")), Policy.load(Path("twin/policy.npz")):
        assert [list(row) for row in user.predictor.weights] == WEIGHTS


def test_a_replay_keeps_the_recordings_markers_and_its_files_are_private(tlrl, monkeypatch):
    tlrl(f"{TRAIN} --on virtual --set collar.diameter=0.1 --record --out twin")
    robot("colours.tolerance_deg = 30")
    seen = []
    monkeypatch.setattr(
        "tlrl_embedded.recording.replay.Detector",
        lambda profile: seen.append(profile) or Detector(profile),
    )
    tlrl(f"replay twin/recordings/0001.mcap {ROBOT}")
    assert (seen[0].collar.diameter, seen[0].colours.tolerance_deg) == (0.1, 30)
    tlrl("replay twin/recordings/0001.mcap --out twin/recordings/frames")
    modes = {(path.suffix, stat.S_IMODE(path.stat().st_mode)) for path in files("twin/recordings")}
    assert modes == {(".mcap", 0o600), (".mp4", 0o600), (".png", 0o600)}


def test_a_robot_resumes_with_its_settings_and_without_recording(tlrl, port, write_video, rows):
    write_video("camera.avi", 100)
    robot(f'board.port = "{port}"', 'camera.source = "camera.avi"', "safety.max_age = 1")
    tlrl(f"{TRAIN} {ROBOT} --set approach.distance=0.6 --set safety.max_speed=0.16 --out desk")
    tlrl(f"train approach --from desk --on hardware {ROBOT} --yes --no-record --episodes 1 --out twin")
    tlrl(f"{RESUME} --yes --episodes 2")
    assert (stored("twin", "approach.distance"), stored("twin", "safety.max_speed")) == (0.6, 0.16)
    assert len(rows("twin")) == 2
    assert not Path("twin/recordings").exists()


def test_resuming_remembers_recording_and_its_budget_and_a_new_run_does_not(tlrl):
    tlrl(f"{TRAIN} --record --record-mb 1 --out twin")
    tlrl(f"{RESUME} --episodes 2")
    Path("twin/recordings/full.mcap").write_bytes(bytes(10**6))
    assert "budget of 1 MB" in tlrl(f"{RESUME} --episodes 3").stderr
    tlrl(f"{RESUME} --episodes 4 --no-record")
    tlrl("train approach --from twin --episodes 1 --out next")
    assert {path.stem for path in Path().rglob("*.mcap")} == {"0001", "0002", "full"}


@pytest.mark.parametrize(
    ("line", "gone", "kept"),
    [
        ("train", ["policy-seed1.npz"], ["policy-seed1-best.npz", "policy-seed7.npz", "policy-seed01.npz"]),
        ("sweep --vary alpha=0.1", [], ["results/0123456789abcdef-seed1-best.npz"]),
        ("reproduce", [], ["attention-mine.png", "capture-day1.gif", "capture-sarsa1.gif"]),
    ],
)
def test_overwriting_deletes_only_what_the_command_wrote(tlrl, monkeypatch, line, gone, kept):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    tlrl(f"{line} {CAPTURE} --seeds 2 --out out")
    assert all(Path("out", name).exists() for name in gone)
    for name in kept:
        Path("out", name).write_text("mine")
    tlrl(f"{line} {CAPTURE} --seeds 1 --overwrite --out out")
    assert [name for name in gone + kept if Path("out", name).exists()] == kept


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *((f"train {CAPTURE}", name) for name in ("config.toml", "policy.npz", "episodes.csv", "curve.png")),
        (f"train {CAPTURE}", "summary.json"),
        (f"train {CAPTURE} --seeds 2", "policy-seed1.npz"),
        *((f"sweep {CAPTURE} --vary alpha=0.1", name) for name in ("runs.csv", "sweep.json")),
        *((f"reproduce {CAPTURE}", name) for name in ("table.csv", "experiment.toml")),
        ("demo", "guidance.gif"),
    ],
)
def test_a_strangers_file_is_neither_a_run_nor_replaced(refused, line, name):
    Path("out").mkdir()
    Path("out", name).write_text('task = "mine"')
    for more in "", "--overwrite":
        assert f"{name} is in the way" in refused(f"{line} {more} --out out")
    assert files("out") == {Path("out", name): b'task = "mine"'}


def test_a_policy_that_was_copied_into_a_project_does_not_make_its_config_a_runs(refused, trained):
    shutil.copy(trained / "policy.npz", ".")
    Path("config.toml").write_text("mine = true")
    for how in "--resume", "--overwrite":
        assert "config.toml is in the way" in refused(f"train guidance {how} --out .")
