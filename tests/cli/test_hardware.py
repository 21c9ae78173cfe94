"""`--on hardware` itself: pyserial opens a pty to the real firmware, and a video is the camera."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from tlrl_embedded.experiments.explain import save
from tlrl_embedded.rules.rule_list import RuleList
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import RulePolicy

HARDWARE = "--on hardware --robot robot.toml --yes"
TRAIN = f"train guidance --method scripted {HARDWARE} --out run"

# Runs tlrl, and reports each file opened or module imported between a drive command and the next stop.
AUDITED = """
import sys
from tlrl_embedded.__main__ import main
from tlrl_embedded.control.serial_robot import SerialRobot

def noting(method, driving):
    def call(*arguments):
        SerialRobot.driving = driving
        return method(*arguments)
    return call

def audit(event, details):
    if SerialRobot.driving and event in ("open", "import"):
        print("While driving:", event, details[0], file=sys.stderr)

SerialRobot.driving = False
SerialRobot.send, SerialRobot.stop = noting(SerialRobot.send, True), noting(SerialRobot.stop, False)
sys.addaudithook(audit)
main()
"""


@pytest.fixture
def finish(bench, wait_for):
    """Waits for the process, checks who last cut the motors, and returns its output."""

    def wait(process, status, stopped_by):
        output, errors = process.communicate(timeout=60)
        assert process.returncode == status, errors
        assert "Traceback" not in errors
        assert "While driving" not in errors
        wait_for(lambda: not bench.turning)
        assert bench.stops[-1] == stopped_by
        return output, errors

    return wait


def test_training_goes_on_from_a_simulated_policy(tlrl, spawn, finish, rows):
    tlrl("train guidance --episodes 2 --out desk")
    line = f"train guidance {HARDWARE} --episodes 2 --set time_limit=1 --set epsilon=1 --out run --from"
    finish(spawn(line, "desk/policy.npz", python=("-c", AUDITED)), 0, "host")
    assert [row["steps"] for row in rows("run")] == ["2", "2"]
    assert all(float(row["seconds"]) >= 0.99 for row in rows("run"))


def test_a_policy_runs_and_is_recorded(tlrl, spawn, finish, trained):
    policy = shutil.copy(trained / "policy.npz", ".")
    process = spawn(f"run {HARDWARE} --episodes 1 --set time_limit=1 --json", policy)
    output, _ = finish(process, 0, "host")
    summary = json.loads(output)
    assert (summary["mean_steps"], summary["faults"], summary["latency_ms"]["late"]["count"]) == (2, 0, 30)
    assert summary["link"]["frames_sent"] > 30
    found = json.loads(tlrl("replay recordings/0001.mcap --no-video --json").stdout)
    assert found["sightings"] == {"decisions": 2, "states_differ": 0, "differences": []}
    assert found["frames"] > 0


def test_rules_run(spawn, finish, trained):
    policy = Policy.load(trained / "policy.npz")
    rules = RuleList(policy.axes, policy.actions, [], otherwise=policy.actions.index("forward"))
    save(
        RulePolicy(policy.config, 0, policy.actions, policy.predictor, None, rules=rules), Path("rules.json")
    )
    line = f"run rules.json {HARDWARE} --episodes 1 --set time_limit=1 --json"
    output, _ = finish(spawn(line, python=("-c", AUDITED)), 0, "host")
    assert json.loads(output)["mean_steps"] == 2


def test_the_end_of_the_video_stops_the_robot_and_is_named(spawn, finish, write_video):
    write_video("camera.avi", 10)
    _, errors = finish(spawn(TRAIN, python=("-c", AUDITED)), 1, "host")
    assert errors.endswith("camera.avi has ended\n")
    assert Path("run/policy.npz").exists()


@pytest.mark.parametrize(
    ("number", "status", "stopped_by"), [(signal.SIGINT, 130, "host"), (signal.SIGKILL, -9, "board")]
)
def test_a_signal_stops_the_motors_in_mid_episode(
    spawn, bench, finish, wait_for, rows, number, status, stopped_by
):
    process = spawn(TRAIN, python=("-c", AUDITED))
    wait_for(lambda: bench.turning)
    process.send_signal(number)
    finish(process, status, stopped_by)
    assert rows("run") == []
