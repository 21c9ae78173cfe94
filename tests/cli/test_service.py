"""The unit, as systemd itself reads it."""

import os
import re
import shutil
import subprocess
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze") and os.environ.get("CI") != "true", reason="needs systemd-analyze"
)
AWKWARD = '100%h of ${HOME} $USER "it\'s" \\n é'
ARGUMENTS = "guidance --episodes 13 --out"
BRIEF = """
from tlrl_embedded.tasks.guidance.task import Guidance

class Brief(Guidance):
    time_limit = 0.5

    def reset(self, random):
        yield from ()
"""


@pytest.fixture
def run(trained):
    return shutil.copytree(trained, Path("run"))


def as_systemd_reads(text, folder):
    """Its dump of the unit, after it has found nothing to complain of."""
    unit = folder / "tlrl.service"
    unit.write_text(text)
    verify = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    debug = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    return subprocess.run(verify, capture_output=True, text=True, env=debug).stdout


def test_by_default_nothing_can_start_it_but_a_person(tlrl, run):
    lines = tlrl(f"service {ARGUMENTS}", run).stdout.splitlines()
    assert "[Install]" not in lines
    assert [line for line in lines if line.startswith("Restart")] == ["Restart=no"]


@needs_systemd
def test_the_unit_continues_a_robots_run_and_takes_away_its_permit(tlrl, port, rows, tmp_path, monkeypatch):
    run = Path(AWKWARD)
    run.mkdir()
    monkeypatch.chdir(run)
    Path("brief.py").write_text(BRIEF)
    Path("robot.toml").write_text(f'board.port = "{port}"\nsafety.max_age = 1')
    line = "brief.py:Brief --on bench --wheels-up --robot robot.toml --rearm"
    tlrl(f"train {line} --episodes 1 --out", run)
    dump = as_systemd_reads(
        tlrl(f"service --after-power-cut {line} --episodes 2 --out", run).stdout, tmp_path
    )
    permit = (run / "keep-going").absolute()
    assert f"AssertPathExists: {permit} " in dump
    assert f"WorkingDirectory: {Path.cwd()}\n" in dump
    # The dump quotes for a shell, so a shell runs it.
    _, start, remove, _ = re.findall(r"Command Line: (.*)", dump)

    permit.touch()
    subprocess.run(start, shell=True, check=True, stdin=subprocess.DEVNULL, timeout=60)
    assert len(rows(run)) == 2
    assert not permit.exists()

    # After bad input the run has not touched its folder, and the unit does it.
    permit.touch()
    subprocess.run(remove, shell=True, check=True)
    assert not permit.exists()


@pytest.mark.parametrize("permitted", [True, False])
def test_the_permit_is_away_while_the_dashboard_has_the_robot_stopped(tlrl, run, monkeypatch, permitted):
    permit, seen = run / "keep-going", []

    def press_the_buttons(port, lan, controls, view):
        late, timely = (partial(controls.resume, stops, controls.now()) for stops in (1, 2))
        for press in controls.stop, controls.stop, late, timely:
            press()
            seen.append(permit.exists())
        return nullcontext("link")

    monkeypatch.setattr("tlrl_embedded.dashboard.session.serving", press_the_buttons)
    monkeypatch.setattr("tlrl_embedded.runs.training.draw_curve", lambda *_: None)
    if permitted:
        permit.touch()
    tlrl("train guidance --resume --dashboard --out run")
    assert seen == [False, False, False, permitted]
    assert not permit.exists()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--overwrite"], "cannot go with"),
        (["--episodes", 3], "already has 12"),
        (["--set", "alpha=7"], "alpha"),
        (["--set", "alpha=0.1\nExecStartPre=x"], "alpha"),
        (["--out", "absent"], "holds no run"),
        (["--typo"], "No such option"),
    ],
)
def test_what_would_fail_at_boot_is_refused_now(refused, run, more, cause):
    assert cause in refused(f"service {ARGUMENTS}", run, *more)


def test_a_line_break_in_a_path_is_refused(refused, run):
    assert "does not print" in refused(f"service {ARGUMENTS}", run.rename("a\nExecStartPre=b"))
