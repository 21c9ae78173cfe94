from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from benchmarks.calibrate import LIMITS, HandledRobot, PersonWithRuler, errors, faulty_robot
from calibration.cli.colours import FRAMES, STALE_FRAMES
from calibration.cli.main import calibrate
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.profile_file import load_profile


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    upside_down = Profile().updated({"camera.upside_down": True}, "test")
    monkeypatch.setattr(
        "tlrl_embedded.platforms.hardware.HardwarePlatform", lambda _: HandledRobot(upside_down)
    )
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


def test_all_walks_through_every_step_and_keeps_the_users_comments(tmp_path, monkeypatch):
    truth, tint = faulty_robot(2)
    path = tmp_path / "robot.toml"
    path.write_text("# Our second robot\n")
    with HandledRobot(truth, tint, 2).disconnected() as virtual:
        person = PersonWithRuler(virtual, 2)
        shown = (frames[0] for frames in person.show_markers() for _ in range(STALE_FRAMES + FRAMES))
        stream = SimpleNamespace(lock=dict, read=lambda: next(shown))
        monkeypatch.setattr("tlrl_embedded.vision.sources.Stream", lambda *_: nullcontext(stream))
        monkeypatch.setattr("calibration.cli.terminal.Terminal", lambda: person)
        monkeypatch.setattr("tlrl_embedded.platforms.hardware.HardwarePlatform", lambda _: virtual)
        result = CliRunner().invoke(calibrate, ["all", "--robot", str(path)], input="\n" * 3)
    assert result.exit_code == 0, result.output
    assert path.read_text().startswith("# Our second robot\n")
    found = load_profile(path)
    assert {name: error for name, error in errors(found, truth).items() if error > LIMITS[name]} == {}
    assert found.predictor.weights
