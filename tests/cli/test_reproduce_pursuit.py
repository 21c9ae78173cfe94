import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def read_table(folder):
    with Path(folder, "table.csv").open() as file:
        return {(row["method"], row["source"], int(row["last_trial"])): row for row in csv.DictReader(file)}


def test_the_papers_figures_stand_beside_ours_for_the_spans_that_were_run(tlrl, refused):
    command = "reproduce pursuit --method hmrl --method efficient --seeds 1 --episodes 300 --out figures"
    printed = " ".join(tlrl(command).stdout.split())
    table = read_table("figures")
    assert [key for key in table if key[1] == "paper"] == [("hmrl", "paper", 200)]
    assert "1-200 201-300" in printed
    assert "the paper 53.7% / 999.1" in printed
    efficient, hmrl = (float(table[method, "ours", 300]["steps"]) for method in ("efficient", "hmrl"))
    assert efficient < hmrl / 10
    with Image.open("figures/capture-efficient.gif") as film:
        first = np.array(film.convert("RGB"), dtype=int)
        film.seek(film.n_frames - 1)
        last = np.array(film.convert("RGB"), dtype=int)
    highlighted = [(abs(frame - (255, 229, 138)).max(axis=2) < 16).sum() > 500 for frame in (first, last)]
    assert highlighted == [False, True]
    assert Path("figures/curves.png").exists()
    assert "--overwrite" in refused(command)


@pytest.mark.parametrize("teacher_trials", [1100, 50])
def test_it_learns_what_train_learns_whether_or_not_hmrl_is_the_teacher(tlrl, teacher_trials):
    common = "pursuit --seed 5 --seeds 2 --episodes 1100 --set pursuit.size=4"
    common += f" --set pursuit.teacher_trials={teacher_trials}"
    printed = tlrl(f"reproduce {common} --method hmrl-rules --method hmrl --out both").stdout
    assert "the paper" not in printed
    for method in ("hmrl", "hmrl-rules"):
        tlrl(f"train {common} --method {method} --out {method}")
        trials = np.genfromtxt(f"{method}/episodes.csv", delimiter=",", names=True).reshape(2, -1)[:, 200:]
        row = read_table("both")[method, "ours", 1100]
        assert float(row["safe_percent"]) == pytest.approx(100 * trials["success"].mean(), abs=0.006)
        assert float(row["steps"]) == pytest.approx(trials["steps"].mean(), abs=0.006)
        assert float(row["steps_sd"]) == pytest.approx(trials["steps"].mean(axis=1).std(ddof=1), abs=0.006)


def test_bad_input_is_refused_before_anything_is_made(refused):
    assert "limit" in refused("reproduce pursuit --set pursuit.size=30 --out figures")
    assert "no method 'sarsa1'" in refused("reproduce pursuit --method sarsa1 --out figures")
    assert "no method 'hmrl'" in refused("reproduce capture --method hmrl --out figures")
    assert not Path("figures").exists()
