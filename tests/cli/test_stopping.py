import os
import signal
from pathlib import Path

import pytest

TRAIN = "train guidance"


@pytest.mark.parametrize(
    ("seeds", "send", "number"),
    [
        (1, os.killpg, signal.SIGINT),
        (2, os.killpg, signal.SIGINT),
        (2, os.kill, signal.SIGTERM),
        (2, os.kill, signal.SIGKILL),
    ],
)
def test_a_stopped_run_keeps_its_episodes_and_resumes_exactly(
    tlrl, spawn, wait_for, rows, contents, monkeypatch, seeds, send, number
):
    eager = (
        "from tlrl_embedded.runs import checkpoints as c; "
        "from tlrl_embedded.runs import training as t; "
        "c.LONGEST_SECONDS = c.SHORTEST_SECONDS = t.WORKER_SECONDS = 0.05"
    )
    main = "from tlrl_embedded.__main__ import main; main()"
    process = spawn(f"{TRAIN} --seeds {seeds} --episodes 99999 --out run", python=("-c", f"{eager}; {main}"))
    wait_for(lambda: Path("run/episodes.csv").exists() and rows("run"))
    before = rows("run")
    send(process.pid, number)
    # The pipes close only when every worker has gone too.
    _, errors = process.communicate(timeout=60)
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert errors.splitlines()[1:] == ["Stopped."]
        assert Path("run/curve.png").exists()
    assert all(row in rows("run") for row in before)

    if seeds == 1 or number == signal.SIGKILL:
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # Starts no workers from the test's own process.
        total = max(len(contents(path)["history"]) // 32 for path in Path("run").glob("*.npz")) + 2
        tlrl(f"train guidance --resume --episodes {total} --out run")
        tlrl(f"{TRAIN} --seeds {seeds} --episodes {total} --out unbroken")
        assert rows("run") == rows("unbroken")
        assert contents("run/policy.npz") == contents("unbroken/policy.npz")
