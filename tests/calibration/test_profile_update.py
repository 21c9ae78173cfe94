import numpy as np
import pytest

from calibration.profile_update import update_profile
from tlrl_embedded.control.serial_robot import board_config
from tlrl_embedded.tasks.profile_file import load_profile

MINE = "# Ada's robot\n[wheels]\ntrack = 0.1  # by ruler\nleft = { gain = 1.1 }\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "robot.toml"
    path.write_text(MINE)
    return path


def test_comments_other_keys_and_the_previous_file_are_kept(path):
    update_profile(
        path, {"wheels.track": np.float64(0.095), "wheels.left.motor_reversed": True, "neck.range_deg": 60}
    )
    assert "# Ada's robot\n[wheels]\ntrack = 0.095  # by ruler\n" in path.read_text()
    profile = load_profile(path)
    assert (profile.wheels.left.gain, profile.wheels.left.motor_reversed, profile.neck.range_deg) == (
        1.1,
        True,
        60,
    )
    assert path.with_name("robot.toml.previous").read_text() == MINE


@pytest.mark.parametrize(
    "changes",
    [{"wheels.track": -1}, {"wheels.trak": 0.1}, {"ir.gains": [20]}, {"predictor.weights": [[0] * 5]}],
)
def test_invalid_values_change_nothing(path, changes):
    with pytest.raises(ValueError, match="the new values"):
        update_profile(path, changes)
    assert [file.read_text() for file in path.parent.iterdir()] == [MINE]


def test_the_weakest_ir_sensor_sets_the_boards_limit(path):
    update_profile(path, {"ir.gains": [20, 12.05, 22, 20], "ir.shifts": [0.03, 0.02, 0.03, 0.03]})
    assert board_config(load_profile(path)).ir_limit == 200  # 12.05 / (0.04 + 0.02)
