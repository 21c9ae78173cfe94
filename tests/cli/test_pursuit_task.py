import json
from pathlib import Path

import numpy as np
import pytest

from tlrl_embedded.learning.archive import read_archive, write_archive
from tlrl_embedded.tasks.pursuit.layers import TUNING

SMALL = "--set pursuit.size=4 --set pursuit.teacher_trials=100"


@pytest.fixture(autouse=True)
def _no_curves(monkeypatch):
    monkeypatch.setattr("tlrl_embedded.runs.training.draw_curve", lambda *_: None)


@pytest.mark.parametrize("method", TUNING)
def test_a_resumed_run_equals_an_unbroken_one(tlrl, method):
    train = f"train pursuit --method {method} --seeds 2 {SMALL}"
    tlrl(f"{train} --episodes 60 --out whole")
    tlrl(f"{train} --episodes 25 --out parts")
    tlrl("train pursuit --resume --episodes 60 --out parts")
    for name in ("policy.npz", "policy-seed1.npz"):
        whole, parts = (read_archive(Path(folder, name)) for folder in ("whole", "parts"))
        assert whole.header == parts.header
        np.testing.assert_equal(whole.arrays, parts.arrays)
    assert json.loads(tlrl("run parts/policy.npz --json --episodes 20").stdout)["episodes"] == 20


def test_run_and_from_use_what_was_learned(tlrl, refused):
    tlrl("train pursuit --episodes 500 --set pursuit.rewards=[0,100] --out a")
    summary = json.loads(tlrl("run a/policy.npz --json").stdout)
    assert summary["success_rate"] > 0.97
    assert summary["mean_steps"] < 10
    tlrl("train pursuit --from a/policy.npz --episodes 20 --seed 3 --out b")
    assert read_archive("b/policy.npz").arrays["history"][:, 0].mean() < 15
    assert "keeps the pursuit.size that it was trained with, 7" in refused(
        "run a/policy.npz --set pursuit.size=9"
    )
    assert "keeps the pursuit.hunters" in refused("train pursuit --resume --set pursuit.hunters=5 --out a")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pursuit --method two-layer", "choose from efficient, hmrl"),
        ("capture --method hmrl", "choose from efficient, two-layer"),
        ("pursuit --method hmrl-rules --set pursuit.size=15 --set pursuit.targets=3", "limit is 512 MiB"),
        ("pursuit --method hmrl --seeds 1000", "at most 186 seeds"),
        ("pursuit --set pursuit.size=2", "do not fit"),
        ("pursuit --set pursuit.rewards=[1,2,3]", "each of the 2 targets"),
        ("pursuit --set pursuit.rewards=[0,-1]", "more than 0"),
        ("pursuit --set replays=3", "unknown key 'replays'"),
        ("pursuit --set memory=0", "memory must be"),
        ("pursuit --on virtual", "no robot"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(refused, line, cause):
    assert cause in refused(f"train {line} --out a")
    assert not Path("a").exists()


DAMAGE = {
    "index": lambda a: a.arrays["team/upper_indices"].fill(2**31),
    "nan": lambda a: a.arrays["team/lower_values"].fill(np.nan),
    "negative": lambda a: a.arrays["team/upper_values"].fill(-5),
    "missing": lambda a: a.arrays.pop("team/lower_values"),
    "move": lambda a: a.arrays.update({"team/moves": np.full((7, 7), 5)}),
    "moves": lambda a: a.arrays.update({"team/moves": np.zeros((3, 3))}),
    "cell": lambda a: a.header["team"].update(standing=[0, 1, 2, 99]),
    "crowd": lambda a: a.header["team"].update(standing=[0, 1, 2, 2]),
    "grid": lambda a: a.header["policy"]["config"]["pursuit"].update(size=5),
    "huge": lambda a: a.header["policy"]["config"].update(method="hmrl", tuning={}, pursuit={"size": 200}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_policy_is_refused(tlrl, refused, damage):
    tlrl(f"train pursuit {SMALL} --episodes 5 --out a")
    archive = read_archive("a/policy.npz")
    DAMAGE[damage](archive)
    write_archive("a/policy.npz", archive)
    assert "is damaged" in refused("run a/policy.npz")
