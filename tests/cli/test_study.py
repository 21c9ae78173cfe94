import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.experiments.reproduce import report

SHORT = "reproduce capture --seeds 1 --episodes 50 --out short"


def read_table(folder):
    with Path(folder, "table.csv").open() as file:
        return {row["method"]: row for row in csv.DictReader(file)}


def test_on_capture_two_layers_beat_either_alone_and_reference_1(tlrl):
    printed = tlrl("reproduce capture --seeds 8 --out figures").stdout
    table = read_table("figures")
    last = {method: float(table[method]["18001-20000"]) for method in ("two-layer", "sarsa1", "sarsa2")}
    random, first, second = (
        float(table[name]["1-20000"]) for name in ("random", "Reference 1", "Reference 2")
    )
    assert random < last["sarsa2"] < first < last["sarsa1"] < last["two-layer"] < second
    assert " ".join(table["two-layer"].values()) in " ".join(printed.split())
    assert {file.name for file in Path("figures").glob("*.png")} == {"curves.png", "attention-two-layer.png"}


@pytest.mark.parametrize(
    ("task", "episodes"), [("capture --set capture.deviation=0.05", 3000), ("guidance", 3)]
)
def test_a_reproduction_learns_what_train_learns(tlrl, task, episodes):
    common = f"{task} --method sarsa1 --seed 5 --seeds 2 --episodes {episodes} --out both"
    tlrl(f"train {common}")
    tlrl(f"reproduce {common}")
    success = np.genfromtxt("both/episodes.csv", delimiter=",", names=True)["success"]
    row = read_table("both")["sarsa1"]
    assert row[f"1-{episodes}"] == f"{success.mean():.3f}"
    assert row.get("minutes to 90%") == ("not reached" if task == "guidance" else None)


def test_guidance_shows_efficient_beside_the_papers_methods():
    methods = [config.method for config in report.prepare("guidance", (), {}, {})]
    assert methods == ["two-layer", "sarsa1", "sarsa2", "efficient"]


def test_a_reproduction_is_replaced_only_when_asked(tlrl, refused):
    tlrl(SHORT)
    assert "--overwrite" in refused(SHORT)
    assert "seeds" in refused(f"{SHORT} --overwrite --seeds 0")
    assert "limit" in refused(f"{SHORT} --overwrite --seeds 1000 --episodes 1000000")
    assert "deviation" in refused(f"{SHORT} --overwrite --set capture.deviaton=1")
    assert "two-layer" in read_table("short")
    tlrl(f"{SHORT} --overwrite --method sarsa2")
    assert "two-layer" not in read_table("short")
    assert not list(Path("short").glob("attention*"))


def test_explain_draws_a_runs_policy_and_refuses_bad_input(tlrl, refused):
    tlrl("train capture --episodes 100 --out run")
    assert "over offset and step" in tlrl("explain run/policy.npz").stdout
    assert Path("run/policy-explained.png").exists()
    assert "--overwrite" in refused("explain run/policy.npz")
    assert "mean 'offset'" in refused("explain run/policy.npz --overwrite --x ofset")
    assert "from 1 to" in refused("explain run/policy.npz --overwrite --layer 99")
    assert ".png" in refused("explain run/policy.npz --overwrite --out run/policy.npz")
    tlrl("train capture --method random --episodes 1 --out random")
    assert "no layers" in refused("explain random/policy.npz")


def test_explain_paints_each_action_where_it_is_greedy(tlrl):
    learner = Learner([Axis("$x^$", 0, 3, bins=3)], [Layer(["$x^$"])], actions=2)
    for x, action in ((0, 1), (1, 0), (2, 0)):
        learner.observe([x], action, 1, None, True)
    learner.save("bare.npz")
    tlrl("explain bare.npz --out bare.png")
    picture = np.asarray(Image.open("bare.png").convert("RGB"))
    row = picture[len(picture) // 2]
    blue, orange = (np.flatnonzero((row == rgb).all(axis=1)) for rgb in ((31, 119, 180), (255, 127, 14)))
    assert orange.max() < blue.min()
    assert len(blue) == pytest.approx(2 * len(orange), abs=6)
