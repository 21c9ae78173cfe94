"""The model method, as a user meets it."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from tlrl_embedded import Learner, train
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.config import Episodes
from tlrl_embedded.tasks.guidance.task import GuidanceConfig

SHEPHERD = Path(__file__).parents[2] / "examples/shepherd.py"


@pytest.fixture(scope="module")
def learned(tlrl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    tlrl("train guidance --episodes 10 --out", folder)
    return folder / "policy.npz"


def success(tlrl, *line):
    return json.loads(tlrl("run --episodes 10 --json", *line).stdout)["success_rate"]


def veer_in(policy):
    push = Learner.load(policy).reaction.push
    return np.angle(push.moves[1:3].sum(), deg=True)


def own_task(old, new):
    text = SHEPHERD.read_text()
    assert old in text
    Path("own.py").write_text(text.replace(old, new))
    return "own.py:Shepherd"


def test_it_is_the_default_and_guides_within_three_minutes(learned, rows):
    assert Policy.load(learned).config.method == "model"
    assert sum(int(row["success"]) for row in rows(learned.parent)) >= 9
    assert sum(float(row["seconds"]) for row in rows(learned.parent)) < 180
    push = Learner.load(learned).reaction.push
    # The follower gives way at up to 4 cm an action, within 0.25 m.
    assert 0.02 < push.moves[1].real < 0.05
    assert abs(push.moves[4]) < 0.01


def test_it_follows_a_change_of_partner(tlrl, learned):
    tlrl("train guidance --episodes 10 --set follower.veer_deg=-75 --out run --from", learned)
    assert abs(veer_in(learned)) < 15
    assert -100 < veer_in("run/policy.npz") < -45
    assert Learner.load("run/policy.npz").reaction.changes
    assert success(tlrl, "run") >= 0.8


def test_a_resumed_run_equals_an_unbroken_one(tlrl, contents):
    line = "train guidance --set epsilon=0.1 --set gamma=0.9"
    tlrl(f"{line} --episodes 3 --out whole")
    tlrl(f"{line} --episodes 1 --out parts")
    tlrl("train guidance --episodes 3 --out parts --resume")
    assert contents("parts/policy.npz") == contents("whole/policy.npz")
    assert Learner.load("whole/policy.npz").tuning.items() >= {"epsilon": 0.1, "gamma": 0.9}.items()


def test_on_another_robot_it_keeps_the_partner_and_rehearses_anew(tlrl, learned):
    tlrl(
        "train guidance --episodes 1 --set wheels.cruise_speed=0.2 --set time_limit=0.5 --out run --from",
        learned,
    )
    before, after = Learner.load(learned), Learner.load("run/policy.npz")
    assert (before.motion.stride, after.motion.stride) == pytest.approx((0.075, 0.1))
    assert after.reaction.push.moves == pytest.approx(before.reaction.push.moves, abs=0.002)
    assert success(tlrl, learned, "--set", "body.radius=0.06", "--set", "wheels.cruise_speed=0.2") >= 0.9


def test_explain_draws_the_reaction_above_the_maps(tlrl, learned):
    assert "over goal_angle and distance" in tlrl("explain --out both.png", learned).stdout
    assert cv2.imread("both.png").shape[:2] == (968, 1320)


def test_its_rules_are_in_its_own_axes_and_run(tlrl, learned, monkeypatch):
    monkeypatch.setattr(GuidanceConfig, "default_episodes", Episodes(1, 1, evaluation=3))
    monkeypatch.setattr("tlrl_embedded.rules.distilling.STATES_A_ROUND", 300)
    tlrl("explain --rules --episodes 2 --out rules.json", learned)
    assert "goal_angle" in Path("rules.txt").read_text()
    assert success(tlrl, "rules.json") >= 0.8


def test_its_training_replays_exactly(tlrl, rows):
    tlrl("train guidance --record --episodes 2 --set epsilon=0.1 --out run")
    found = json.loads(tlrl("replay --no-video --json run/recordings/0001.mcap").stdout)
    decisions = sum(int(row["steps"]) for row in rows("run"))
    assert found["sightings"] == {"decisions": decisions, "states_differ": 0, "differences": []}


def test_it_learns_from_another_methods_recording_with_no_made_up_moves(tlrl):
    tlrl("train guidance --method scripted --record --episodes 3 --out shown")
    tlrl("train guidance --recordings shown --out run")
    assert success(tlrl, "run") >= 0.9
    trials = Learner.load("run/policy.npz").to_archive().arrays["learner/moves"][..., -1].sum(axis=(0, 1))
    # The script only orbits and goes toward.
    assert set(np.flatnonzero(trials)) <= {0, 2, 3}


def test_a_users_task_can_use_it(tlrl, rows):
    tlrl(f"train {SHEPHERD}:Shepherd --method model --episodes 6 --out run")
    assert [row["success"] for row in rows("run")[1:]] == ["1"] * 5
    assert veer_in("run/policy.npz") == pytest.approx(-40, abs=15)


def test_a_users_own_actions_are_rehearsed():
    creeping = """    actions = ("toward", "orbit right", "creep")

    def command(self, action):
        return Command(0.04, 0.04, 0) if action == 2 else self.primitives.command((0, 3)[action])

    def places("""
    own_task("    def places(", creeping)
    Path("own.py").write_text(Path("own.py").read_text().replace("import Axis,", "import Axis, Command,"))
    motion = train("own.py:Shepherd", method="model", episodes=1).policy.learner.motion
    assert motion.moves[-1, motion.bearings.index(0), 2] == pytest.approx([0.02, 0, 0, 0])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def places(", "def where(", "Shepherd has no `places` method"),
        ("scene = Skittish", 'actions = ("toward", "wait")', "'orbit left' or 'orbit right'"),
        ("self.goal.position)", "(0, math.nan))", "places must return Places"),
        ("Places(self.tracker.odometry.pose,", "((0, 0),", "places must return Places"),
    ],
)
def test_a_task_that_cannot_use_it_is_told_why(refused, old, new, words):
    assert words in refused(f"train {own_task(old, new)} --method model --out run")
    assert not Path("run/policy.npz").exists()


def test_a_setting_of_another_method_names_that_method(refused):
    assert "replays is a setting of efficient" in refused("train guidance --set replays=9 --out run")


def test_a_sweep_that_began_with_another_method_keeps_it(tlrl):
    line = "sweep guidance --episodes 1 --seeds 1 --set time_limit=1 --jobs 1 --out sweep --vary"
    tlrl(f"{line} alpha=0.1 --method efficient")
    tlrl(f"{line} alpha=0.1,0.2")
    assert len(list(Path("sweep/results").iterdir())) == 2
