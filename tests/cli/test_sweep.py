import csv
import os
import signal
import statistics
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster

from tlrl_embedded.experiments.sweep import cluster as on_dask
from tlrl_embedded.experiments.sweep import report

CAPTURE = "capture --method two-layer --episodes 200"
SWEEP = f"sweep {CAPTURE} --seeds 2 --vary alpha=0,0.3"
OWN = "own.py:Own --method sarsa1 --episodes 2 --set time_limit=2"
TASK = """
import os, time
from pathlib import Path
from tlrl_embedded.tasks.approach.task import Approach

class Own(Approach):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        {}
"""


@pytest.fixture(autouse=True)
def _no_pictures(request, monkeypatch):
    """They would take most of the time."""
    if "pictures" not in request.node.name:
        monkeypatch.setattr(report, "draw_ranking", lambda *_: None)
        monkeypatch.setattr(report, "draw_best", lambda *_: None)


@pytest.fixture
def cluster():
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
    ) as local:
        yield local


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def results(folder):
    return {file.name: np.load(file)["history"].tobytes() for file in Path(folder, "results").glob("*.npz")}


def inodes(folder):
    return {(file.name, file.stat().st_ino) for file in Path(folder, "results").glob("*.npz")}


def test_the_ranking_and_its_pictures_are_of_what_train_gives(tlrl, rows):
    printed = tlrl(f"{SWEEP} --seed 3 --out sweep").stdout.splitlines()
    tlrl(f"train {CAPTURE} --set alpha=0.3 --seed 3 --seeds 2 --out train")
    wins = [[int(row["success"]) for row in rows("train") if row["seed"] == seed] for seed in "34"]
    rates = [statistics.mean(seed) for seed in wins]
    ranking = table("sweep/ranking.csv")
    [learning] = [row for row in ranking if row["alpha"] == "0.3"]
    assert float(learning["success"]) == pytest.approx(statistics.mean(rates))
    assert float(learning["success_sd"]) == pytest.approx(statistics.stdev(rates), rel=1e-5)
    assert float(learning["final"]) == pytest.approx(statistics.mean(wins[0][-20:] + wins[1][-20:]))
    assert float(ranking[0]["success"]) > float(ranking[1]["success"])
    assert f"{statistics.mean(rates):.3f} ± {statistics.stdev(rates):.3f}" in printed[int(learning["rank"])]
    [first] = [row for row in table("sweep/runs.csv") if (row["alpha"], row["seed"]) == ("0.3", "3")]
    assert results("sweep")[f"{first['result']}.npz"] == np.load("train/policy.npz")["history"].tobytes()
    assert all(
        Path("sweep", name).read_bytes().startswith(b"\x89PNG") for name in ("ranking.png", "best.png")
    )


def test_methods_can_vary_and_any_measure_can_rank(tlrl):
    tlrl("sweep capture --vary method=random,scripted --episodes 200 --seeds 1 --rank reward --out sweep")
    assert [(row["method"], row["reward_sd"]) for row in table("sweep/ranking.csv")] == [
        ("scripted", ""),
        ("random", ""),
    ]


def test_added_values_and_seeds_and_damaged_results_are_all_that_is_trained(tlrl):
    tlrl(f"{SWEEP} --jobs 1 --out grown")
    damaged = min(Path("grown/results").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:100])
    kept = {entry for entry in inodes("grown") if entry[0] != damaged.name}
    larger = f"sweep {CAPTURE} --seeds 3 --vary alpha=0.1,0.30,0.0 --out"
    assert "3 of 9 runs" in tlrl(larger, "grown", "--jobs", 1).stderr
    tlrl(larger, "whole", "--jobs", 3)
    assert kept < inodes("grown")
    assert results("grown") == results("whole")
    assert table("grown/ranking.csv") == table("whole/ranking.csv")


def test_another_sweep_is_refused_and_overwriting_spares_other_files(tlrl, refused):
    tlrl(f"{SWEEP} --out sweep")
    before = results("sweep")
    assert "its episodes is 200, not 100" in refused(f"{SWEEP} --episodes 100 --out sweep")
    assert "its gamma is not given, not 0.5" in refused(f"{SWEEP} --set gamma=0.5 --out sweep")
    assert "its --vary is" in refused(f"{SWEEP} --vary gamma=0.5 --out sweep")
    Path("sweep/sweep.json").write_text("[")
    assert "damaged" in refused(f"{SWEEP} --out sweep")
    assert results("sweep") == before
    Path("sweep/results/notes.txt").touch()
    tlrl(f"{SWEEP} --episodes 100 --out sweep --overwrite")
    assert not results("sweep").keys() & before.keys()
    assert Path("sweep/results/notes.txt").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("capture --vary alpha=0.1,7", "with alpha=7"),
        ("capture --vary alhpa=0.1", "did you mean 'alpha'"),
        ("capture --vary alpha=1,1.0", "is the same as"),
        ("capture --vary alpha", "is not KEY=VALUE"),
        ("guidance --vary ir.angles_deg=[1,2],[3", "must be valid TOML"),
        ("capture --vary alpha=0 --vary alpha=1", "twice"),
        ("capture --vary alpha=0 --set alpha=1", "both fixed and varied"),
        ("capture --vary method=sarsa1,sarsa2", "needs --episodes"),
        ("capture --vary method=sarsa1,random --episodes 5 --set alpha=0.1", "with method=random"),
        ("capture --vary alpha=0 --seeds 1000 --episodes 20000", "the limit is 10,000,000"),
        ("capture " + " ".join(f"--vary k{n}=1,2" for n in range(40)), "the limit is 1,000"),
        ("capture --vary alpha=0 --dask unused --jobs 2", "cannot go with --jobs"),
        ("guidance --vary alpha=0 --on hardware", "never turns real motors"),
        ("guidance --vary alpha=0 --on bench", "never turns real motors"),
        ("guidance --vary on=sim,hardware", "on is the same for all"),
    ],
)
def test_bad_input_is_refused_before_any_work(refused, line, cause):
    assert cause in refused(f"sweep {line} --out sweep")
    assert not Path("sweep").exists()


def test_text_stays_text_in_a_spreadsheet(tlrl):
    ports = """board.port="=1+1","-2","@x,y","1/2",'auto'"""
    tlrl("sweep approach --method random --episodes 1 --seeds 1 --jobs 1 --out sweep --vary", ports)
    for name in "ranking", "runs":
        cells = [row["board.port"] for row in table(f"sweep/{name}.csv")]
        assert cells == ['"=1+1"', '"-2"', '"@x,y"', '"1/2"', "auto"]


def test_ctrl_c_keeps_the_finished_runs_and_workers_give_what_one_process_does(tlrl, spawn, wait_for):
    stall = "while self.profile.wheels.slip == 0.2 and 'Loky' in current_process().name: time.sleep(1)"
    Path("own.py").write_text("from multiprocessing import current_process" + TASK.format(stall))
    line = f"sweep {OWN} --seeds 1 --vary wheels.slip=0.1,0.2 --out"
    process = spawn(line, "stopped", "--jobs", 2)
    wait_for(lambda: inodes("stopped"))
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Stopped.")
    assert "Traceback" not in errors
    assert "1 of 2 runs" in tlrl(line, "stopped", "--jobs", 1).stderr
    tlrl(line, "whole", "--jobs", 1)
    assert results("stopped") == results("whole")


def test_an_edited_task_is_another_sweep(tlrl, refused):
    line = f"sweep {OWN} --seeds 1 --vary alpha=0.1 --jobs 1 --out sweep"
    Path("own.py").write_text(TASK.format("pass"))
    tlrl(line)
    Path("own.py").write_text(TASK.format("self.edited = True"))
    assert "its task is Own from the file" in refused(line)


def test_an_edit_to_a_module_of_the_task_makes_another_sweep(tlrl, refused):
    line = f"sweep {OWN} --seeds 1 --vary alpha=0.1 --jobs 1 --out sweep"
    Path("own.py").write_text("import own_rewards" + TASK.format("pass"))
    Path("own_rewards.py").write_text("BONUS = 1")
    tlrl(line)
    assert "1 of 1 runs" in tlrl(line).stderr
    Path("own_rewards.py").write_text("BONUS = 2")
    assert "its module own_rewards has changed" in refused(line)


def test_a_cluster_gives_the_same_from_its_own_copy_of_the_task(tlrl, cluster):
    away = "assert 'Dask' not in current_thread().name or Path(__file__).parent != Path.cwd()"
    Path("own.py").write_text("from threading import current_thread" + TASK.format(away))
    line = f"sweep {OWN} --seeds 2 --vary epsilon=0,1 --out"
    tlrl(line, "there", "--dask", cluster.scheduler_address)
    tlrl(line, "here", "--jobs", 1)
    assert len(set(results("here").values())) > 1
    assert results("there") == results("here")


def test_a_clusters_failures_are_told_in_a_line(tlrl, cluster, monkeypatch):
    failing = "if 'Dask' in current_thread().name: 1 / 0"
    Path("own.py").write_text("from threading import current_thread" + TASK.format(failing))
    line = f"sweep {OWN} --seeds 1 --vary alpha=0.1 --out sweep --dask {cluster.scheduler_address}"
    error = tlrl(line, status=2).stderr.splitlines()[-1]
    assert error.startswith("Error: with alpha=0.1 and seed 0: ")
    assert "own.py, line 9: ZeroDivisionError" in error
    monkeypatch.setattr(on_dask, "__version__", "99")
    assert "needs tlrl-embedded 99" in tlrl(line, status=2).stderr
