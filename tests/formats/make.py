"""Writes the stored files that test_formats.py opens, and the values that it expects of them.

    python tests/formats/make.py tests/formats/0.1

Run it for each release that changes a format, into a new folder. An old folder is never written again:
it stands for the files that users already have.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np

from calibration.camera_info import write_lens
from calibration.camera_lens import Lens
from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.cli.main import tlrl
from tlrl_embedded.learning.history import as_table
from tlrl_embedded.runs.rule_policy import load_policy

PURSUIT = "pursuit --episodes 1 --set pursuit.size=3 --set pursuit.hunters=2 --set pursuit.targets=1"
POLICIES = {
    "two-layer": "approach --method two-layer --episodes 2 --set time_limit=4",
    "efficient": "approach --method efficient --episodes 3 --set time_limit=3",
    "scripted": "guidance --method scripted --episodes 1 --set time_limit=2",
    "gym": "gym:CartPole-v1 --method sarsa1 --episodes 1",
    "team-efficient": PURSUIT,
    "team-hmrl": f"{PURSUIT} --method hmrl",
    "team-hmrl-rules": f"{PURSUIT} --method hmrl-rules --set pursuit.teacher_trials=50",
}
TASKS = {
    "approach": "approach --episodes 2 --set time_limit=1 --set approach.distance=0.3",
    "guidance": "guidance --episodes 2 --set time_limit=2 --set follower.push=3",
    "own": "keep_pace.py:KeepPace --episodes 2 --set time_limit=2",
    "capture": "capture --episodes 20",
    "pursuit": f"{PURSUIT} --method hmrl-rules --set pursuit.teacher_trials=50",
    "gym": "gym:MountainCar-v0 --episodes 1 --set gym.max_steps=20",
}
ON_A_ROBOT = "approach", "guidance", "own"
ROBOT = """\
[board]
port = "/dev/ttyUSB0"

[camera]
source = 1
view_deg = 58.5
distortion = [-0.1, 0.02, 0.0, 0.0, 0.0]

[wheels]
track = 0.11
left = { motor_reversed = true, gain = 1.1 }

[ir]
angles_deg = [30.0, -30.0]
"""


def run(line):
    tlrl.main(line.split(), standalone_mode=False)


def train(name, line):
    run(f"train {line} --out scratch --overwrite")
    shutil.copy("scratch/policy.npz", f"policy-{name}.npz")


def write_tasks():
    """A run folder for each task, with its rules and, where there is a robot, its recording. And a sweep."""
    shutil.copy(Path(__file__).parents[2] / "examples/keep_pace.py", ".")
    for name, line in TASKS.items():
        run(f"train {line} --out {name} {'--record' * (name in ON_A_ROBOT)}")
        task = line.split()[0]
        run(f"explain {name} --rules --task {task} --episodes 1 --max-rules 3 --out {name}/rules.json")
    run("sweep approach --vary gamma=0.8,0.9 --episodes 1 --seeds 1 --set time_limit=1 --jobs 1 --out sweep")
    for drawn in ("png", "h", "txt"):
        for file in Path().glob(f"*/*.{drawn}"):
            file.unlink()


def write_learner():
    """In mid-episode and with traces, so that it holds all that a learner can."""
    axes = [Axis("x", 0, 1, 4, unit="m"), Axis("y", 0, 1, 3, unseen=-1)]
    learner = Learner(axes, [Layer(["x"]), Layer(["x", "y"], tilings=2)], actions=2, trace_decay=0.5)
    learner.start([0.1, -1])
    for step in range(1, 9):
        learner.step(step % 3, [step / 9, 0.5])
    learner.save("learner.npz")


def probes(axes, answer):
    """Three observations that have different answers, with those answers."""
    low, high = np.array([(axis.low, axis.high) for axis in axes]).T
    observations = np.random.default_rng(0).uniform(low, high, (5000, len(axes))).round(3).tolist()
    found = {str(answer(observation)): observation for observation in observations}
    return [[observation, answer(observation)] for observation in list(found.values())[:3]]


def expected_of(file):
    policy = load_policy(file)
    expected = {"task": policy.config.task, "history": as_table(policy.history).tolist()}
    if isinstance(policy.learner, Learner):
        expected["values"] = values_of(policy.learner)
    return expected


def values_of(learner):
    return probes(learner.axes, lambda observation: learner.values(observation).tolist())


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    for name, line in POLICIES.items():
        train(name, line)
    run("train approach --episodes 1 --set time_limit=0.3 --record --out scratch --overwrite")
    shutil.copy("scratch/recordings/0001.mcap", "recording.mcap")
    run("explain policy-efficient.npz --rules --episodes 1 --max-rules 4 --out scratch/rules.json")
    shutil.copy("scratch/rules.json", "rules.json")
    run("train capture --method sarsa1 --episodes 5 --seeds 2 --out run")
    shutil.rmtree("scratch")
    Path("run/curve.png").unlink()
    write_learner()
    write_tasks()
    write_lens(Path("camera.yaml"), Lens(640, 480, 530.0, 531.0, 321.0, 239.0, (-0.1, 0.02, 0.0, 0.0, 0.0)))
    Path("robot.toml").write_text(ROBOT)

    rules = load_policy(Path("rules.json")).rules
    expected = {file.name: expected_of(file) for file in sorted(Path().glob("policy-*.npz"))}
    expected["learner.npz"] = values_of(Learner.load("learner.npz"))
    expected["rules.json"] = probes(rules.axes, rules.act)
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    Path("expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
