"""Checks that a change leaves every seeded result as it was, bit for bit.

    python benchmarks/same_results.py before.json    # on the old code: records them
    python benchmarks/same_results.py before.json    # on the new code: compares

It trains each task with each method on each simulated platform, resumes, starts from the result and runs it.
"""

import hashlib
import json
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from click.testing import CliRunner

from tlrl_embedded.cli.main import tlrl

OWN = f"{Path(__file__).resolve().parents[1] / 'examples/keep_pace.py'}:KeepPace"
LEARNERS = "efficient", "two-layer", "sarsa1", "sarsa2"
METHODS = *LEARNERS, "random", "scripted"
TEAMS = "efficient", "hmrl", "hmrl-no-atfield", "hmrl-rules", "random", "scripted"
ROBOT = "[wheels]\nlag = 0.1\n[camera]\nlatency = 0.1\n"


def cases():
    """Each task with its method, its episodes, and the options that `run` shares."""
    for task in "approach", "guidance", OWN:
        for method in METHODS[: 5 if task == OWN else None]:
            yield task, method, 6, "--on sim"
            yield task, method, 2, "--on virtual --set time_limit=6"
            yield task, method, 1, "--on avr --set time_limit=1"
        yield task, "efficient", 6, "--robot robot.toml"
        yield task, "efficient", 4, "--unattended"
        yield task, "efficient", 2, "--on virtual --unattended --set time_limit=10"
        yield task, "efficient", 4, "--on virtual --rearm --reboot-every 8 --loss 0.02 --set time_limit=6"
    for options in "--on sim", "--on virtual --set time_limit=6", "--robot robot.toml", "--unattended":
        yield "guidance", "model", 3, options
    for kind in "still", "shy", "wary":
        for method in "efficient", "residual", "controller":
            yield "approach", method, 6, f"--set partner.kind={kind}"
    for method in METHODS:
        yield "capture", method, 300, ""
    for method in TEAMS:
        yield "pursuit", method, 20, "--set pursuit.teacher_trials=50"
    for method in METHODS[:5]:
        yield "gym:CartPole-v1", method, 10, ""
        yield "gym:FrozenLake-v1", method, 30, ""


def command(line):
    result = CliRunner().invoke(tlrl, line, catch_exceptions=False)
    if result.exit_code:
        sys.exit(f"tlrl {line}: {result.output}")
    return result.stdout


def digest(folder):
    """Of the table of episodes, and of every array in the policies."""
    hashed = hashlib.sha256(Path(folder, "episodes.csv").read_bytes())
    for policy in sorted(Path(folder).glob("policy*.npz")):
        with np.load(policy) as arrays:
            for name in sorted(set(arrays) - {"header"}):
                hashed.update(arrays[name].tobytes())
    return hashed.hexdigest()[:16]


def results_of(task, method, episodes, options):
    train = f"train {task} {options} --method {method} --seed 3"
    command(f"{train} --episodes {episodes} --out first --overwrite")
    results = {"train": digest("first")}
    scores = json.loads(command(f"run first --task {task} {options} --episodes {episodes} --json"))
    results["run"] = [scores[name] for name in ("success_rate", "mean_steps", "mean_reward")]
    if "--on" not in options:
        command(f"{train} --episodes {episodes + 1} --out first --resume")
        results["resume"] = digest("first")
    if method == "efficient" and options in ("", "--on sim"):
        command(f"{train} --episodes {episodes} --seeds 2 --from first --out second --overwrite")
        results["from"] = digest("second")
    return results


def main(record):
    results = {}
    with TemporaryDirectory() as folder, chdir(folder):
        Path("robot.toml").write_text(ROBOT)
        for case in cases():
            results[" ".join(map(str, (Path(case[0]).name, *case[1:])))] = results_of(*case)
    if not record.exists():
        record.write_text(json.dumps(results, indent=1))
        print(f"Recorded {len(results)} cases in {record}")
        return
    before = json.loads(record.read_text())
    changed = [case for case in results if results[case] != before[case]]
    for case in changed:
        print(f"{case}\n  was {before[case]}\n  is  {results[case]}")
    print(f"{len(results) - len(changed)} of {len(results)} cases are the same")
    sys.exit(bool(changed))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
