from pathlib import Path

import pytest


def test_a_policy_outlives_its_file_of_walks(tlrl, refused):
    Path("lab").mkdir()
    Path("lab/walk.csv").write_text("time,x,y\n0,0,0\n2,2,0\n4,3,1\n")
    Path("lab/robot.toml").write_text('[partner]\nkind = "recorded"\nwalks = "walk.csv"\n')
    tlrl("train approach --robot lab/robot.toml --episodes 3 --out run")
    Path("lab/walk.csv").rename("moved.csv")
    assert "set partner.walks" in refused("run run/policy.npz --episodes 1")
    tlrl("run run/policy.npz --episodes 1 --set partner.walks=moved.csv")
    tlrl("run run/policy.npz --episodes 1 --set partner.kind=still")


def test_the_script_succeeds_through_pixels_and_firmware(tlrl):
    tlrl("train approach --method scripted --episodes 1 --set partner.kind=still --out run")
    assert "100% success" in tlrl("run run/policy.npz --on virtual --episodes 1").stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("partner.kind=recorded", "needs partner.walks"),
        ("partner.kind=bold", "'wary'"),
        ("approach.tolerance=0.2", "less than half"),
        ("approach.hold=40", "time_limit"),
        ("approach.distance=0.05 --set approach.tolerance=0.02", "safety.stop_distance"),
    ],
)
def test_a_task_that_cannot_be_done_is_refused(refused, settings, message):
    assert message in refused(f"train approach --out run --set {settings}")
    assert not Path("run").exists()
