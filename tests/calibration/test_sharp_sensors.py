"""Robots whose IR sensors follow the typical curves of two real parts, from calibration to the wall."""

from collections import deque

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.calibrate import HandledRobot, PersonWithRuler
from calibration.cli.main import calibrate
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.doctor.board import check_board
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.profile_file import load_profile

# Centimetres, volts, and the 5 ms steps by which the output is late.
PARTS = {
    "GP2Y0A21": ([0, 4, 6, 8, 10, 20, 30, 80], [0.01, 2.3, 3.15, 2.75, 2.3, 1.3, 0.92, 0.4], 10),
    "GP2Y0A41": ([0, 2, 3, 4, 6, 10, 20, 30], [0.01, 2.2, 3.05, 2.72, 2.02, 1.27, 0.65, 0.42], 4),
}
ONE_SENSOR = "[ir]\nangles_deg = [0]\n"
# As version 0.1.0 calibrated them, with no peaks.
RELEASED = {
    "GP2Y0A21": "gains = [75.83]\nshifts = [0.0736]\n[safety]\nstop_distance = 0.05\n",
    "GP2Y0A41": "gains = [29.06]\nshifts = [0.0085]\n",
}


def robot_with(part, lag=0.06):
    centimetres, volts, late = PARTS[part]
    peak = volts.index(max(volts))
    ideal = {"ir.angles_deg": [0], "ir.peaks": [1023], "ir.noise": 0, "wheels.lag": lag}
    platform = HandledRobot(Profile().updated(ideal, "test"))
    wired, outputs = platform.link.set_inputs, deque(maxlen=late)

    def set_inputs(left, right, analog, battery):
        gap = 100 * (20 / max(analog[0], 1) - 0.025)
        if gap < centimetres[peak]:
            output = np.interp(gap, centimetres, volts)
        else:
            output = 1 / np.interp(gap, centimetres, np.reciprocal(volts))
        outputs.append(round(output * 1023 / 5))
        wired(left, right, [outputs[0]], battery)

    platform.link.set_inputs = set_inputs
    return platform.disconnected()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "robot.toml"


@pytest.fixture
def calibrate_ir(path, monkeypatch):
    def run(part, more=""):
        path.write_text(ONE_SENSOR + more)
        with robot_with(part) as platform:
            monkeypatch.setattr("calibration.cli.terminal.Terminal", lambda: PersonWithRuler(platform, 0))
            monkeypatch.setattr("tlrl_embedded.platforms.hardware.HardwarePlatform", lambda _: platform)
            return CliRunner().invoke(calibrate, ["ir", "--robot", str(path)])

    return run


def gap_after_charging_a_wall(part, profile, speed, loops_reflex, lag=None):
    reflex = Reflex(profile)
    with robot_with(part, lag or profile.wheels.lag) as platform, platform.connect(profile) as robot:
        platform.place(Pose(0.15, 0.0, 0.0, 0.0), Pose(-0.5, 0.0, 0.0, 0.0))
        for _ in range(round(0.6 / speed * 30)):
            command = Command(speed, speed, 0.0)
            robot.send(reflex.apply(command, robot.read()) if loops_reflex else command)
            platform.clock.wait_until(platform.clock.now() + 1 / 30)
        return 0.55 - platform.world.robot.pose.x


def assert_stops_short(part, profile):
    blind = {"GP2Y0A21": 0.06, "GP2Y0A41": 0.03}[part]
    for lag, farthest in (0.06, 0.2), (0.3, 0.35):
        robot = profile.updated({"wheels.lag": lag}, "test")
        for speed in 0.15, 0.25:
            assert blind < gap_after_charging_a_wall(part, robot, speed, loops_reflex=True) < farthest
        assert gap_after_charging_a_wall(part, robot, 0.25, loops_reflex=False) > 0.01
    # Its motors coast four times as far as the profile says.
    assert gap_after_charging_a_wall(part, profile, 0.15, loops_reflex=True, lag=0.24) > 0.005


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("origin", ["uncalibrated", "released"])
def test_a_robot_whose_peaks_were_never_measured_stops_short(path, part, origin):
    path.write_text(ONE_SENSOR + (RELEASED[part] if origin == "released" else ""))
    assert_stops_short(part, load_profile(path))


@pytest.mark.parametrize(
    ("part", "more", "peak"),
    [("GP2Y0A21", "[safety]\nstop_distance = 0.08\n", 644), ("GP2Y0A41", "", 624)],
)
def test_calibration_measures_the_peak_and_the_robot_stops_short(calibrate_ir, path, part, more, peak):
    result = calibrate_ir(part, more)
    assert result.exit_code == 0, result.output
    assert load_profile(path).ir.peaks == pytest.approx([peak], rel=0.03)
    assert_stops_short(part, load_profile(path))


def test_calibration_refuses_a_stop_distance_inside_the_peak(calibrate_ir, path):
    result = calibrate_ir("GP2Y0A21", "[safety]\nstop_distance = 0.05\n")
    assert result.exit_code == 2
    assert "cannot guard a safety.stop_distance of 0.05 m" in result.output
    assert "set it to 0.08" in result.output
    assert not load_profile(path).ir.gains


def test_a_profile_with_measured_peaks_refuses_it_too(path):
    path.write_text(ONE_SENSOR + "gain = 58.2\nshift = 0.03\npeaks = [600]\n")
    # 58.2 / (0.97 * 600) - 0.03
    with pytest.raises(ValueError, match=r"set it to 0\.07 or more"):
        load_profile(path)


@pytest.mark.parametrize(("part", "status"), [("GP2Y0A21", "failed"), ("GP2Y0A41", "ok")])
def test_the_doctor_names_it_in_a_released_profile(path, part, status):
    path.write_text(ONE_SENSOR + RELEASED[part])
    with robot_with(part) as platform:
        (finding,) = (
            finding for finding in check_board(load_profile(path), platform) if finding.check == "IR"
        )
    assert finding.status == status
    assert ("cannot guard" in finding.detail) == (status == "failed")
