"""A task's controller, alone and with learned offsets."""

import json
import tomllib
from pathlib import Path

import pytest

from tlrl_embedded import evaluate, train
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.user_code import load_class
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.methods.residual import OffsetAdapter
from tlrl_embedded.tasks.profile_file import FullProfile

SHY = "--set partner.kind=shy"
TASK = """\
from tlrl_embedded.toolkit import *

class Mine(Task):
    axes = [Axis("bearing", -1, 1, bins=2)]
    layers = [Layer(["bearing"])]
    actions = ("wait", "turn right", "turn left")
    time_limit = 2

    def observe(self):
        return [self.tracker.bearing]

    def judge(self):
        return 0.0, False

    def control(self):
        return Command(0.1, 0.14, 0.3)
"""


def mine(*lines):
    Path("mine.py").write_text(TASK + "".join(f"    {line}\n" for line in lines))
    return "mine.py:Mine"


@pytest.fixture(scope="module")
def shy(tlrl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shy")
    tlrl(f"train approach {SHY} --episodes 20 --out", folder)
    return folder


@pytest.fixture
def success(tlrl):
    return lambda *more: json.loads(tlrl("run --episodes 10 --json", *more).stdout)["success_rate"]


def test_offsets_and_their_rules_reach_a_partner_whom_the_controller_scares_off(
    tlrl, shy, success, monkeypatch
):
    monkeypatch.setattr("tlrl_embedded.rules.distilling.MOST_ROUNDS", 1)
    monkeypatch.setattr("tlrl_embedded.tasks.config.EVALUATIONS_A_ROUND", 1)
    assert Policy.load(shy / "policy.npz").config.method == "residual"
    tlrl(f"train approach --method controller {SHY} --episodes 1 --out alone")
    assert success("alone") <= 0.5
    assert success("alone", "--set", "partner.kind=weaving") == success(shy) == 1
    tlrl("explain --rules --max-rules 2 --episodes 5 --out rules.json", shy / "policy.npz")
    assert "slower" in Path("rules.txt").read_text()
    assert success("rules.json") >= 0.9
    tlrl("explain --out map.png", shy / "policy.npz")
    assert Path("map.png").stat().st_size


def test_a_resumed_run_is_an_unbroken_one(tlrl, contents):
    tlrl("train approach --episodes 3 --set epsilon=0.1 --out whole")
    tlrl("train approach --episodes 1 --set epsilon=0.1 --out parts")
    tlrl("train approach --episodes 3 --resume --out parts")
    assert contents("parts/policy.npz") == contents("whole/policy.npz")


def test_a_run_from_a_policy_starts_with_what_that_learned(tlrl, shy, rows):
    tlrl("train approach --episodes 3 --set gamma=0.9 --seed 1 --out next --from", shy)
    assert [float(row["success"]) for row in rows("next")] == [1, 1, 1]
    tuning = tomllib.loads(Path("next/config.toml").read_text())["tuning"]
    assert (tuning["gamma"], tuning["trace_decay"]) == (0.9, 0.7)


@pytest.mark.parametrize("setting", [{"gamma": 0.5}, {"epsilon": 0.5}, {"trace_decay": 0}])
def test_each_setting_changes_what_happens(setting):
    usual, changed = (train("approach", episodes=2, settings=each).episodes for each in ({}, setting))
    assert list(usual["reward"]) != list(changed["reward"])


@pytest.mark.parametrize("method", ["controller", "scripted"])
def test_another_methods_recordings_teach_it(tlrl, success, method):
    tlrl(f"train approach --method {method} --record --episodes 6 --out run")
    tlrl("train approach --recordings run --out taught")
    assert success("taught") >= 0.9


def test_the_controller_has_no_settings(refused):
    assert "gamma is a setting of" in refused("train approach --method controller --set gamma=0.5 --out run")


def test_offsets_are_added_within_the_cruise_speed_and_then_shielded(trained_predictor):
    kind = load_class(
        mine(
            "residual_actions = ('turn left', 'turn right')",
            "symmetry = Symmetry([0, 2, 1], flip=['bearing'])",
            "def shield(self, command): return Command(command.left, min(command.right, 0.165), 0)",
        )
    )
    task = kind(FullProfile(), trained_predictor)
    adapter = OffsetAdapter(kind, lambda: task)
    commands = map(adapter.commands(task), range(len(adapter.actions)))
    assert {
        name: (round(each.left, 3), round(each.right, 3))
        for name, each in zip(adapter.actions, commands, strict=True)
    } == {
        "controller": (0.1, 0.14),
        "slower": (0.04, 0.08),
        "faster": (0.13, 0.165),
        "more left": (0.07, 0.165),
        "more right": (0.13, 0.11),
        "turn left": (-0.09, 0.09),
        "turn right": (0.09, -0.09),
    }
    assert adapter.symmetry == Symmetry([0, 1, 2, 4, 3, 6, 5], flip=["bearing"])
    kind.residual_actions = ("turn left",)
    assert OffsetAdapter(kind, lambda: task).symmetry is None


def test_offsets_make_up_for_a_weak_controller_in_a_users_task():
    task = f"{Path(__file__).parents[2]}/examples/keep_pace.py:KeepPace"
    alone, learned = (
        evaluate(
            train(task, method=method, episodes=episodes, settings={"task.gain": 0.2}).policy, episodes=10
        )
        for method, episodes in (("controller", 1), ("residual", 20))
    )
    assert learned.success_rate >= alone.success_rate + 0.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("control = Task.control", "Mine has no `control` method"),
        ("def control(self): return 0.1", "17: control must return a Command of finite numbers, not 0.1"),
        ("def shield(self, command): pass", "shield must return a Command"),
        ("residual_offsets = [0.4, -0.4]", "must map names to pairs"),
        ("residual_offsets = {'far': (float('nan'), 0)}", "must map names to pairs"),
        ("residual_offsets = {'same': (0, 0)}", "must differ"),
        ("residual_offsets = {'controller': (0.1, 0)}", "'controller' appears twice"),
        ("residual_actions = 'wait'", "residual_actions must be a list"),
        ("residual_actions = ['fly']", "'fly', which is none of its actions"),
        ("residual_primitive_time = 0", "residual_primitive_time must be"),
    ],
)
def test_a_mistake_in_a_task_is_named(refused, line, message):
    assert message in refused(f"train {mine(line)} --method residual --out run")
    assert not Path("run").exists()
