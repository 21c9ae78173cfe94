import pytest
from click.testing import CliRunner

from calibration.cli.main import calibrate
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.profile_file import load_profile
from tlrl_embedded.runs import workshop


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    upside_down = Profile().updated({"camera.upside_down": True}, "test")
    monkeypatch.setattr(workshop, "RealWorkshop", lambda _: workshop.VirtualWorkshop(upside_down))
    return lambda *words, keys: CliRunner().invoke(calibrate, words, input=keys)


def test_a_step_prompts_reports_and_saves(run, tmp_path):
    path = tmp_path / "robot.toml"
    path.write_text("[neck]\nrange_deg = 0\n")
    result = run("neck", keys="y\n\n")
    assert result.exit_code == 0
    assert "Camera: upside down." in result.output
    assert load_profile(path).camera.upside_down


@pytest.mark.parametrize(("keys", "status"), [("n\n", 2), ("\n", 2), ("", 1)])
def test_only_a_yes_is_a_yes(run, tmp_path, keys, status):
    assert run("neck", keys=keys).exit_code == status
    assert not list(tmp_path.iterdir())


def test_a_profile_that_could_not_be_saved_is_refused_before_any_measuring(run):
    result = run("all", "--robot", "missing/robot.toml", keys="")
    assert result.exit_code == 2
    assert "missing is not a folder" in result.output
