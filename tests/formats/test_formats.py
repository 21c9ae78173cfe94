"""The files that each release wrote still open, whole. make.py writes a release's folder."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from mcap.reader import make_reader

from calibration.camera_info import read_lens
from calibration.camera_lens import Lens
from tlrl_embedded import Learner
from tlrl_embedded.cli.main import tlrl
from tlrl_embedded.learning.history import as_table
from tlrl_embedded.recording.messages import TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import RulePolicy
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.profile_file import load_profile

HERE = Path(__file__).parent
RELEASES = sorted(file.parent.name for file in HERE.glob("*/expected.json"))
KINDS = "two-layer", "efficient", "scripted", "gym", "team-efficient", "team-hmrl", "team-hmrl-rules"
TASKS = {
    "approach": "approach",
    "guidance": "guidance",
    "own": "keep_pace.py:KeepPace",
    "capture": "capture",
    "pursuit": "pursuit",
    "gym": "gym:MountainCar-v0",
}
RECORDED = "approach", "guidance", "own"


@pytest.fixture(params=RELEASES or ["missing"])
def expected(request, tmp_path, monkeypatch):
    """Works in a copy of a release's folder."""
    monkeypatch.chdir(shutil.copytree(HERE / request.param, tmp_path / "files"))
    return json.loads(Path("expected.json").read_text())


def command(line):
    result = CliRunner().invoke(tlrl, line, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def assert_holds(now, stored):
    """Today's form may have gained keys, but it has changed no value, and lost none but those left unset."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(now.get(key), value)
    elif isinstance(stored, list):
        for ours, theirs in zip(now, stored, strict=True):
            assert_holds(ours, theirs)
    else:
        assert now == stored


def assert_whole(opened, path):
    """Against the file as NumPy alone reads it."""
    archive = opened.to_archive()
    with np.load(path) as file:
        assert_holds(archive.header, json.loads(file["header"].item())["content"])
        for name in set(file) - {"header"}:
            np.testing.assert_array_equal(archive.arrays[name], file[name])


def assert_values(learner, recorded):
    for observation, values in recorded:
        assert learner.values(observation) == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_policy_opens_whole_and_runs(expected, kind):
    name = f"policy-{kind}.npz"
    policy = Policy.load(Path(name))
    assert_whole(policy, name)
    assert (policy.config.task, as_table(policy.history).tolist()) == (
        expected[name]["task"],
        expected[name]["history"],
    )
    assert_values(policy.learner, expected[name].get("values", []))
    assert json.loads(command(f"run {name} --episodes 1 --json"))["mean_steps"] >= 1


def test_a_learner_opens_whole_in_mid_episode(expected):
    learner = Learner.load("learner.npz")
    assert_whole(learner, "learner.npz")
    assert_values(learner, expected["learner.npz"])
    assert learner.in_episode


def test_rules_open_whole(expected):
    policy = RulePolicy.read(Path("rules.json"))
    assert_holds(json.loads(policy.document(Path()).as_json()), json.loads(Path("rules.json").read_text()))
    for observation, action in expected["rules.json"]:
        assert policy.rules.act(observation) == action


@pytest.mark.usefixtures("expected")
def test_a_profile_and_a_lens_open_whole():
    assert_holds(load_profile(Path("robot.toml")).model_dump(), tomllib.loads(Path("robot.toml").read_text()))
    assert read_lens(Path("camera.yaml")) == Lens(640, 480, 530, 531, 321, 239, (-0.1, 0.02, 0, 0, 0))


@pytest.mark.usefixtures("expected")
def test_a_recording_opens_whole_and_replays():
    recording = Recording(Path("recording.mcap"))
    with recording.path.open("rb") as file:
        stored = [json.loads(m.data) for *_, m in make_reader(file).iter_messages(log_time_order=False)]
    assert_holds([json.loads(message.model_dump_json()) for message in recording.messages()], stored)
    assert not recording.cut_short
    assert recording.policy().config.task == "approach"
    assert "0 actions and 0 states differ in 1 decision" in command("replay recording.mcap --no-video")


def test_a_recording_with_strings_for_infinity_and_nan_opens_whole_and_replays():
    """0.1 recorded it from a user's robot class that always gave this reading."""
    path = HERE / "0.1/recording-nan.mcap"
    readings = [tick.reading.value() for tick in Recording(path).messages(TickMessage)]
    assert [str((each.ir, each.battery)) for each in readings] == ["((inf, -inf, nan, 0.25), nan)"] * 9
    assert "0 states differ in 1 decision" in command(["replay", str(path), "--no-video"])


@pytest.mark.usefixtures("expected")
def test_a_run_resumes():
    before = Path("run/episodes.csv").read_text().splitlines()
    command("train capture --resume --episodes 6 --out run")
    after = Path("run/episodes.csv").read_text().splitlines()
    assert set(before) < set(after)
    assert [row[:3] for row in after if row not in before] == ["0,6", "1,6"]


@pytest.mark.usefixtures("expected")
def test_a_sweep_opens_whole_and_grows_in_a_release_with_more_settings(monkeypatch):
    by_key = Config.by_key
    monkeypatch.setattr(Config, "by_key", lambda config: by_key(config) | {"added.later": 1})
    for module in "folder", "identity", "sweeping":
        monkeypatch.setattr(f"tlrl_embedded.experiments.sweep.{module}.__version__", "99")
    for plot in "draw_ranking", "draw_best":
        monkeypatch.setattr(f"tlrl_embedded.experiments.sweep.report.{plot}", lambda *_: None)
    before = {path: path.read_bytes() for path in Path("sweep").rglob("*.*")}
    line = (
        "sweep approach --episodes 1 --seeds 1 --set time_limit=1 --jobs 1 --out sweep --vary gamma=0.8,0.9"
    )
    assert "2 of 2 runs are already in" in CliRunner().invoke(tlrl, line).stderr
    assert {path: path.read_bytes() for path in Path("sweep").rglob("*.*")} == before
    said = CliRunner().invoke(tlrl, f"{line},0.95").stderr
    assert "2 of 3 runs are already in" in said
    assert "began this sweep, and 99 trains the rest" in said
    assert len(list(Path("sweep/results").iterdir())) == 3


@pytest.mark.usefixtures("expected")
@pytest.mark.parametrize(("folder", "task"), TASKS.items())
def test_each_tasks_run_opens_whole_runs_resumes_and_starts_another(folder, task):
    assert_whole(Policy.load(Path(folder, "policy.npz")), f"{folder}/policy.npz")
    for stored in ("policy.npz", "rules.json"):
        assert json.loads(command(f"run {folder}/{stored} --task {task} --episodes 1 --json"))["mean_steps"]
    command(f"train {task} --from {folder} --episodes 1 --out next")
    before = Path(folder, "episodes.csv").read_text().splitlines()
    command(f"train {task} --resume --episodes {len(before)} --out {folder}")
    assert Path(folder, "episodes.csv").read_text().splitlines()[:-1] == before


@pytest.mark.usefixtures("expected")
@pytest.mark.parametrize("folder", RECORDED)
def test_each_tasks_recording_replays_and_teaches(folder):
    task, recording = TASKS[folder], f"{folder}/recordings/0001.mcap"
    assert "0 actions and 0 states differ in 8 decisions" in command(
        f"replay {recording} --task {task} --no-video"
    )
    assert "from 8 recorded moves" in command(f"train {task} --recordings {recording} --out taught")
