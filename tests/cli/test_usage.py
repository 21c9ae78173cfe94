from pathlib import Path

import pytest

TRAIN = "train guidance --out run"


def test_help_imports_nothing_heavy(spawn):
    process = spawn("train --help", python=("-X", "importtime", "-m", "tlrl_embedded"))
    text, log = process.communicate(timeout=60)
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "--resume" in text
    assert "click" in imported
    assert not imported & {"numpy", "cv2", "matplotlib", "pydantic", "rich", "serial", "joblib"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train juggling --out run", "guidance"),
        ("train guidance --out bad.toml/run", "bad.toml"),
        (f"{TRAIN} --method best", "two-layer"),
        (f"{TRAIN} --episodes 0", "episodes"),
        (f"{TRAIN} --seed -1", "seed"),
        (f"{TRAIN} --seeds 1001", "1000"),
        (f"{TRAIN} --set alpha", "KEY=VALUE"),
        (f"{TRAIN} --set alhpa=0.1", "did you mean 'alpha'"),
        (f"{TRAIN} --set gamma=nan", "gamma"),
        (f"{TRAIN} --set follower.push=0,5", "follower.push"),
        (f"{TRAIN} --method random --set alpha=0.1", "does not learn"),
        (f"{TRAIN} --resume", "no run to resume"),
        (f"{TRAIN} --robot bad.toml", "line 2"),
        (f"{TRAIN} --on hardware", "--robot"),
        (f"{TRAIN} --on hardware --robot robot.toml --seeds 2", "one seed"),
        ("run absent.npz", "absent.npz"),
        ("see absent.png", "absent.png"),
        ("see bad.toml", "cannot decode"),
        ("emulate --robot bad.toml", "bad.toml"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(refused, line, cause):
    Path("bad.toml").write_text("[wheels]\ntrack = 0,1")
    Path("robot.toml").write_text('camera.source = "absent.avi"\nboard.port = "./absent"')
    assert cause in refused(line)
    assert not Path("run").exists()
