import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tlrl_embedded import Learner, __version__

TRAIN = "train guidance --method two-layer"


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def config(folder):
    return tomllib.loads(Path(folder, "config.toml").read_text())


def test_a_run_writes_its_files(trained, rows):
    assert files(trained).keys() == {
        "policy.npz",
        "policy.npz.previous",
        "episodes.csv",
        "config.toml",
        "curve.png",
    }
    assert Image.open(trained / "curve.png").format == "PNG"
    table = rows(trained)
    assert list(table[0]) == ["seed", "episode", "steps", "reward", "success", "seconds"]
    assert [(row["seed"], int(row["episode"])) for row in table] == [("4", n) for n in range(1, 13)]
    for row in table:
        assert row["success"] in ("0", "1")
        assert float(row["seconds"]) == pytest.approx(int(row["steps"]) / 2)


def test_the_config_shows_the_defaults_that_were_used(trained):
    written = config(trained)
    learner = {"alpha": 0.08, "gamma": 0.9, "epsilon": 0.05, "optimism": 0.007, "trace_decay": 0}
    assert written["tuning"] == {**learner, "time_limit": 60}
    assert written["robot"]["camera"]["rate"] == 30
    assert written["versions"] == {"package": __version__}


def test_settings_reach_the_learner_the_task_and_the_profile(tlrl, rows):
    Path("robot.toml").write_text("[follower]\npush = 3\nspeed = 0.07")
    settings = "--set alpha=0.2 --set time_limit=1.5 --set follower.push=4"
    tlrl(f"{TRAIN} --on virtual --robot robot.toml {settings} --episodes 1 --out run")
    assert Learner.load("run/policy.npz").alpha == 0.2
    assert rows("run")[0]["steps"] == "3"
    assert config("run")["robot"]["follower"].items() >= {"push": 4, "speed": 0.07}.items()
    assert "firmware" in config("run")["versions"]


@pytest.mark.parametrize(("method", "layer"), [("sarsa1", 0), ("sarsa2", 1)])
def test_a_baseline_learns_with_one_of_the_two_layers(tlrl, trained, method, layer):
    tlrl(f"train guidance --method {method} --episodes 5 --out run")
    learner = Learner.load("run/policy.npz")
    assert learner.layers == (Learner.load(trained / "policy.npz").layers[layer],)
    assert learner.tables[0].any()


@pytest.mark.parametrize(("method", "successes"), [("random", range(4)), ("scripted", range(8, 11))])
def test_a_fixed_method_trains_and_runs_but_has_nothing_to_pass_on(tlrl, refused, rows, method, successes):
    tlrl(f"train guidance --method {method} --episodes 10 --out run")
    assert sum(int(row["success"]) for row in rows("run")) in successes
    assert int(tlrl("run run/policy.npz --episodes 10").stdout.split("%")[0]) // 10 in successes
    assert "learned nothing" in refused("train guidance --from run/policy.npz --out next")


def test_parallel_seeds_match_one_at_a_time(tlrl, spawn, trained, rows):
    parallel = spawn(f"{TRAIN} --episodes 12 --seed 3 --seeds 2 --out both")
    tlrl(f"{TRAIN} --episodes 12 --seed 3 --out first")
    assert parallel.wait(60) == 0
    assert rows("both") == rows("first") + rows(trained)
    for ours, theirs in ("both/policy.npz", "first"), ("both/policy-seed4.npz", trained):
        with np.load(ours) as together, np.load(Path(theirs, "policy.npz")) as alone:
            for name in "learner/indices", "learner/values":
                assert np.array_equal(together[name], alone[name])


def test_a_resumed_run_equals_an_unbroken_one(tlrl, trained, contents):
    tlrl(f"{TRAIN} --episodes 5 --seed 4 --out run")
    tlrl("train guidance --resume --episodes 12 --out run")
    assert contents("run/policy.npz") == contents(trained / "policy.npz")
    for name in "episodes.csv", "config.toml":
        assert files("run")[name] == files(trained)[name]


def test_from_keeps_the_tables_and_counts_episodes_afresh(tlrl, trained, rows, contents):
    tlrl("train guidance --episodes 2 --set alpha=0 --out run --from", trained / "policy.npz")
    assert contents("run/policy.npz")["learner/values"] == contents(trained / "policy.npz")["learner/values"]
    assert [row["episode"] for row in rows("run")] == ["1", "2"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--overwrite"),
        ("--resume --overwrite", "cannot go with"),
        ("--resume --episodes 3", "already has 12"),
        ("--resume --seed 5", "seed 4"),
        ("--resume --method sarsa1", "two-layer"),
        ("--resume --set camera.view_deg=120", "view_deg"),
        ("--overwrite --set alpha=7", "alpha"),
        ("--overwrite --from run/policy.npz --method sarsa1", "two-layer"),
        ("--overwrite --on hardware --robot robot.toml --yes", "absent.avi"),
    ],
)
def test_a_refused_command_leaves_a_run_as_it_was(refused, trained, options, cause):
    shutil.copytree(trained, "run")
    Path("robot.toml").write_text('camera.source = "absent.avi"\nboard.port = "./absent"')
    assert cause in refused(f"train guidance {options} --out run")
    assert files("run") == files(trained)


def test_overwrite_replaces_the_run_and_nothing_else(tlrl, trained, rows):
    shutil.copytree(trained, "run")
    Path("run/notes.txt").write_text("mine")
    tlrl(f"{TRAIN} --episodes 1 --overwrite --out run")
    assert files("run").keys() == files(trained).keys() | {"notes.txt"}
    assert len(rows("run")) == 1
