"""`tlrl explain --rules`, and `tlrl run` on what it writes."""

import json
import shutil
from pathlib import Path

import pytest

from tlrl_embedded.rules import distilling
from tlrl_embedded.runs.policy import Policy

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPT = [
    {"if": ["cage_side >= 0.53 turns"], "then": "orbit left"},
    {"if": ["cage_side < 0.47"], "then": "orbit right"},
    {"if": ["cage_side is not seen"], "then": "orbit left"},
]


@pytest.fixture(scope="module", autouse=True)
def _briefly():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distilling, "MOST_ROUNDS", 2)
        patch.setattr("tlrl_embedded.tasks.config.EVALUATIONS_A_ROUND", 1)
        yield


@pytest.fixture(scope="module")
def distilled(tlrl, tmp_path_factory):
    """A run's folder with rules in it, and their report."""
    folder = tmp_path_factory.mktemp("distilled")
    tlrl("train guidance --method scripted --episodes 1 --out", folder)
    # As if trained on a robot that is no longer there.
    policy = Policy.load(folder / "policy.npz")
    policy.config = policy.config.updated({"on": "hardware", "robot.board.port": f"{folder}/no-port"}, "test")
    policy.save(folder / "policy.npz")
    return folder, json.loads(tlrl("explain --rules --episodes 30 --json", folder / "policy.npz").stdout)


@pytest.fixture
def edit(distilled):
    def write(**changes):
        values = json.loads((distilled[0] / "policy-rules.json").read_text()) | changes
        Path("rules.json").write_text(json.dumps(values))
        return values

    return write


def summary(tlrl, line, *more):
    return json.loads(tlrl(f"run --json {line}", *more).stdout)


def test_the_report_is_what_run_finds(tlrl, distilled):
    folder, report = distilled
    assert report["rules"] == len((folder / "policy-rules.txt").read_text().splitlines()) <= 20
    assert report["success_rate"] >= report["policy_success_rate"] - 0.05 > 0.9
    assert 0.9 < report["agreement"] <= 1
    for file, whose in [("policy-rules.json", ""), ("policy.npz", "policy_")]:
        assert summary(tlrl, "--episodes 30", folder / file)["mean_steps"] == report[f"{whose}mean_steps"]


def test_edited_rules_are_obeyed_and_exported_again(tlrl, refused, edit):
    edit(rules=[], otherwise="wait")
    assert summary(tlrl, "rules.json --episodes 2")["success_rate"] == 0
    edit(rules=SCRIPT, otherwise="toward")
    assert summary(tlrl, "rules.json --episodes 10")["success_rate"] >= 0.9
    assert summary(tlrl, "rules.json --episodes 1 --on virtual --set time_limit=1")["mean_steps"] == 2
    before = Path("rules.json").read_bytes()
    assert "2. if cage_side < 0.47 turns then orbit right" in tlrl("explain rules.json --rules").stdout
    assert "state[TLRL_AXIS_CAGE_SIDE] < 0.47f" in Path("rules.h").read_text()
    assert "--overwrite" in refused("explain rules.json --rules")
    tlrl("explain rules.json --rules --overwrite")
    assert Path("rules.json").read_bytes() == before


def test_rules_for_another_task_or_robot_never_open_the_port(refused, edit):
    on_hardware = "run rules.json --on hardware --robot robot.toml --yes"
    absent = f'board.port = "{Path.cwd()}/no-port"\ncamera.source = "no-video.avi"\n'
    Path("robot.toml").write_text(absent)
    values = edit()
    edit(actions=values["actions"][::-1])
    assert "actions" in refused(on_hardware)
    edit(axes=values["axes"][::-1])
    assert "axes" in refused(on_hardware)
    edit(rules=[], axes=[axis | {"unit": "cm"} for axis in values["axes"]])
    assert "'cm'" in refused(on_hardware)
    edit(task="capture")
    assert "capture has no robot" in refused(on_hardware)
    edit(predictor=None)
    assert "predictor" in refused(on_hardware)
    edit(settings={"on": "hardware"})
    assert "cannot hold 'on'" in refused("run rules.json")
    edit()
    assert "needs --robot" in refused("run rules.json --on hardware")
    Path("robot.toml").write_text(absent + "neck.range_deg = 45")
    assert "range_deg" in refused(on_hardware)


def test_no_code_runs_unless_it_is_named(tlrl, refused):
    shutil.copy(EXAMPLES / "keep_pace.py", ".")
    task = "keep_pace.py:KeepPace"
    tlrl(f"train {task} --episodes 5 --set time_limit=3 --out run")
    assert "otherwise" in tlrl(f"explain run/policy.npz --rules --task {task} --out rules.json").stdout
    assert summary(tlrl, f"rules.json --task {task} --episodes 1")["mean_steps"] == 6
    Path("keep_pace.py").write_text("open('imported', 'w').close()")
    assert "--task" in refused("explain run/policy.npz --rules")
    assert "--task" in refused("run rules.json")
    tlrl("explain rules.json --overwrite")
    assert not Path("imported").exists()


def test_a_gymnasium_policy_keeps_its_success(tlrl):
    tlrl("train gym:FrozenLake-v1 --episodes 300 --out run")
    report = json.loads(tlrl("explain run/policy.npz --rules --json").stdout)
    assert report["success_rate"] >= report["policy_success_rate"] - 0.05 > 0.2
    assert summary(tlrl, "run/policy-rules.json")["success_rate"] == report["success_rate"]


def test_pursuit_rules_walk_to_the_goals_of_the_policy_beside_them(tlrl, refused):
    tlrl("train pursuit --episodes 500 --set pursuit.max_steps=100 --out run")
    report = json.loads(tlrl("explain run/policy.npz --rules --json --max-rules 6").stdout)
    assert report["success_rate"] >= report["policy_success_rate"] - 0.05 > 0.85
    rules = Path("run").rename("moved") / "policy-rules.json"
    assert summary(tlrl, str(rules))["mean_steps"] == report["mean_steps"] < 2 * report["policy_mean_steps"]
    rules.write_text(json.dumps(json.loads(rules.read_text()) | {"rules": [], "otherwise": "stay"}))
    assert summary(tlrl, str(rules))["mean_steps"] > 50
    assert "pursuit.size" in refused("run --set pursuit.size=9", rules)
    assert "--rules" in refused("explain moved/policy.npz")
    Path("moved/policy.npz").unlink()
    assert "upper_layer" in refused("run", rules)


def test_bad_input(tlrl, refused, distilled, edit):
    policy = distilled[0] / "policy.npz"
    assert "--overwrite" in refused("explain --rules", policy)
    assert ".json" in refused("explain --rules --out rules.h", policy)
    assert "needs --rules" in refused("explain --max-rules 3", policy)
    assert "for the picture" in refused("explain --rules --x neck", policy)
    assert "episodes" in refused("explain --rules --episodes 0 --out new.json", policy)
    tlrl("train capture --method random --episodes 1 --out random")
    assert "no rules" in refused("explain random/policy.npz --rules")
    edit()
    assert "cannot learn" in refused("train guidance --from rules.json --out run")
