"""Recording, replaying and learning from recordings, as a user meets them."""

import json
import math
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from mcap.reader import make_reader

from tlrl_embedded.cli.replay import replay as replay_command
from tlrl_embedded.model.values import Reading
from tlrl_embedded.recording.messages import DecisionMessage, TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.recorder import Recorder
from tlrl_embedded.runs.policy import Policy

FIRST = Path("run/recordings/0001.mcap")


@pytest.fixture
def replayed(tlrl):
    return lambda *more: json.loads(tlrl("replay --no-video --json", *more).stdout)


@pytest.fixture(scope="module")
def filmed(tlrl, trained, tmp_path_factory):
    """Four decisions of `tlrl run`, with frames."""
    folder = tmp_path_factory.mktemp("filmed")
    policy = shutil.copy(trained / "policy.npz", folder)
    tlrl("run --on virtual --record --episodes 2 --set time_limit=1", policy)
    return folder / "recordings/0001.mcap"


def test_a_run_replays_to_the_same_states_and_actions(tlrl, trained, replayed):
    shutil.copy(trained / "policy.npz", "policy.npz")
    summary = json.loads(tlrl("run policy.npz --record --episodes 2 --json").stdout)
    Path("policy.npz").unlink()
    found = replayed("recordings/0001.mcap")
    assert (found["episodes"], found["has_policy"], found["cut_short"]) == (2, True, False)
    assert found["sightings"] == {
        "decisions": 2 * summary["mean_steps"],
        "states_differ": 0,
        "differences": [],
    }


def test_a_run_leaves_a_loop_and_its_detours_replay(tlrl, replayed):
    tlrl("train guidance --method efficient --episodes 1 --set time_limit=1 --out run")
    policy = Policy.load(Path("run/policy.npz"))
    wait, random = policy.actions.index("wait"), np.random.default_rng(0)
    for _ in range(300):  # Teaches it that waiting is best everywhere.
        state = [random.choice([-1, random.uniform(axis.low, axis.high)]) for axis in policy.axes]
        for action in range(len(policy.actions)):
            policy.learner.observe(state, action, 6 if action == wait else 5, None, True)
    policy.save(Path("policy.npz"))
    tlrl("run policy.npz --record --episodes 1 --set time_limit=30")
    actions = [each.action for each in Recording(Path("recordings/0001.mcap")).messages(DecisionMessage)]
    assert set(actions[:16]) == {wait} < set(actions[:-1])
    for more in (), ("--policy", "policy.npz"):
        assert replayed("recordings/0001.mcap", *more)["sightings"]["differences"] == []


@pytest.mark.parametrize(
    ("task", "method"), [("guidance", "two-layer"), ("approach", "efficient"), ("approach", "residual")]
)
def test_training_and_its_resumption_replay_exactly(tlrl, replayed, rows, task, method):
    tlrl(f"train {task} --method {method} --record --out run --episodes 2 --set time_limit=10")
    before = FIRST.read_bytes()
    tlrl(f"train {task} --record --out run --episodes 3 --resume")
    assert FIRST.read_bytes() == before
    steps = [int(row["steps"]) for row in rows("run")]
    for path, decisions in (FIRST, sum(steps[:2])), (FIRST.with_stem("0002"), steps[2]):
        assert replayed(path)["sightings"] == {"decisions": decisions, "states_differ": 0, "differences": []}
    assert replayed(FIRST, "--policy", "run/policy.npz")["sightings"]["differences"]


def test_the_video_has_a_picture_for_each_tick(tlrl, filmed):
    output = tlrl("replay --out video.avi", filmed).stdout
    assert "Through today's vision: 0 actions and 0 states differ in 4 decisions" in output
    assert cv2.VideoCapture("video.avi").get(cv2.CAP_PROP_FRAME_COUNT) == 2 * 31


def test_another_calibration_shows_in_vision_alone(filmed, replayed):
    Path("robot.toml").write_text("camera.upside_down = true\ncamera.view_deg = 100")
    found = replayed(filmed, "--robot", "robot.toml")
    assert found["vision"]["states_differ"] > 0 == found["sightings"]["states_differ"]


def fits(schema, value):
    if schema["type"] == "array":
        return all(fits(schema["items"], item) for item in value)
    if schema["type"] == "object":
        whole = value.keys() >= set(schema.get("required", ()))
        return whole and all(fits(schema["properties"][name], part) for name, part in value.items())
    types = {"string": [str], "number": [int, float], "integer": [int], "boolean": [bool]}
    return type(value) in types[schema["type"]] and (isinstance(value, str) or math.isfinite(value))


def test_readings_that_json_has_no_number_for_fit_the_schema_and_come_back(tlrl, monkeypatch):
    def faulty(self, tick):
        reading = Reading(tick.time, 0, 0, 0, (math.inf, -math.inf, math.nan, 0.25), (), math.nan)
        ticked(self, tick._replace(reading=reading))

    ticked = Recorder.on_tick
    monkeypatch.setattr(Recorder, "on_tick", faulty)
    tlrl("train approach --record --episodes 1 --set time_limit=0.3 --out run")
    with FIRST.open("rb") as file:
        messages = [(json.loads(s.data), json.loads(m.data)) for s, _, m in make_reader(file).iter_messages()]
    assert all(fits(*message) for message in messages)
    assert "battery" not in messages[0][1]["reading"]
    reading = next(Recording(FIRST).messages(TickMessage)).reading.value()
    assert str((reading.ir, reading.battery)) == "((inf, -inf, nan, 0.25), nan)"


def test_the_reference_reader_finds_what_foxglove_needs(filmed):
    with filmed.open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages(log_time_order=False))
    assert all(fits(json.loads(schema.data), json.loads(message.data)) for schema, _, message in messages)
    times = [message.log_time for _, _, message in messages]
    assert times == sorted(times)
    assert (times[-1] - times[0]) / 1e9 == pytest.approx(2, abs=0.01)
    schema, _, image = next(m for m in messages if m[0].name == "foxglove.CompressedImage")
    assert json.loads(schema.data)["properties"]["data"]["contentEncoding"] == "base64"
    assert json.loads(image.data).keys() == {"timestamp", "frame_id", "data", "format"}
    assert json.loads(image.data)["data"].startswith("/9j/")


def test_recordings_alone_teach_a_policy_that_beats_random(tlrl, rows):
    def success(folder):
        return json.loads(tlrl(f"run {folder}/policy.npz --episodes 10 --json").stdout)["success_rate"]

    tlrl("train approach --method scripted --record --episodes 10 --out run")
    moves = sum(int(row["steps"]) for row in rows("run"))
    assert (
        f"from {moves} recorded moves"
        in tlrl("train approach --method efficient --recordings run --out taught").stdout
    )
    assert rows("taught") == []
    tlrl("train approach --method random --episodes 1 --out random")
    assert success("taught") >= success("random") + 0.6
    tlrl("train approach --resume --episodes 1 --out taught")
    assert len(rows("taught")) == 1


def test_a_recording_runs_no_code_that_it_names(tlrl, refused, replayed):
    Path("mine.py").write_text(
        "from tlrl_embedded.tasks.guidance.task import Guidance\n"
        "open('ran', 'w').close()\nclass Mine(Guidance): ..."
    )
    tlrl("train mine.py:Mine --record --episodes 1 --set time_limit=1 --out run")
    Path("ran").unlink()
    assert len(list(Recording(FIRST).messages(DecisionMessage))) == 3
    assert "--task mine.py:Mine" in refused("replay", FIRST)
    assert not Path("ran").exists()
    assert replayed(FIRST, "--task", "mine.py:Mine")["sightings"]["decisions"] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train capture --record --out run", "no robot"),
        ("train guidance --record --seeds 2 --out run", "one seed"),
        ("train guidance --record-mb 5 --out run", "add --record"),
        ("train guidance --recordings . --out run", "holds no .mcap"),
        ("train approach --recordings {} --out run", "is of guidance"),
        ("train guidance --method random --recordings {} --out run", "a method that learns"),
        ("train guidance --set camera.view_deg=100 --recordings {} --out run", "another robot"),
    ],
)
def test_bad_requests_are_refused(refused, filmed, line, cause):
    assert cause in refused(line.format(filmed))
    assert not Path("run").exists()


def test_replay_refuses_to_name_a_video_that_it_will_not_make(tmp_path):
    (recording := tmp_path / "0001.mcap").touch()
    result = CliRunner().invoke(replay_command, [str(recording), "--out", "a.mp4", "--no-video"])
    assert result.exit_code == 2
    assert "cannot go with --no-video" in result.output
