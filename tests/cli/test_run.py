import json
from pathlib import Path

import pytest

from tlrl_embedded import Learner
from tlrl_embedded.learning.archive import read_archive, write_archive


@pytest.fixture(scope="module")
def policy(tlrl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("skilled")
    tlrl("train guidance --episodes 100 --out", folder)
    return folder / "policy.npz"


def test_json_is_repeatable_and_the_policy_is_untouched(tlrl, policy):
    before = policy.read_bytes()
    first, again, other = (tlrl(f"run --episodes 5 --json --seed {n}", policy).stdout for n in (1, 1, 2))
    assert first == again != other
    assert list(json.loads(first)) == ["episodes", "success_rate", "mean_steps", "mean_reward"]
    assert json.loads(first)["episodes"] == 5
    assert policy.read_bytes() == before


def test_a_policy_trained_on_sim_succeeds_on_virtual(tlrl, policy):
    """Random actions succeed at most one time in ten, with twice the time."""
    summary = json.loads(tlrl("run --on virtual --episodes 20 --set time_limit=30 --json", policy).stdout)
    assert summary["success_rate"] >= 0.8


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--set camera.view_deg=120", "view_deg"), ("--set alpha=0.5", "does not learn")],
)
def test_settings_that_do_not_fit_are_refused(refused, trained, options, cause):
    assert cause in refused(f"run {options}", trained / "policy.npz")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda header: header["policy"]["actions"].reverse(), "actions"),
        (lambda header: header["learner"]["axes"].reverse(), "axes"),
        (lambda header: header["policy"]["config"].update(task="juggling"), "juggling"),
        (lambda header: header["policy"].pop("predictor"), "damaged"),
        (lambda header: header["policy"].update(predictor=[[1]]), "damaged"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(refused, trained, edit, cause):
    archive = read_archive(trained / "policy.npz")
    edit(archive.header)
    write_archive("edited.npz", archive)
    assert cause in refused("run edited.npz")


def test_a_file_that_is_no_policy_is_refused(refused, trained):
    Path("cut.npz").write_bytes((trained / "policy.npz").read_bytes()[:-100])
    assert "cut short" in refused("run cut.npz")
    assert "not a policy" in refused("run", trained / "config.toml")
    Learner.load(trained / "policy.npz").save("bare.npz")
    assert "name one with --task" in refused("run bare.npz")


def test_a_runs_folder_stands_for_its_policy(tlrl, refused, trained):
    line = "run --json --episodes 2"
    assert tlrl(line, trained).stdout == tlrl(line, trained / "policy.npz").stdout
    assert "policy.npz' does not exist" in refused("run .")
