import contextlib
from types import SimpleNamespace

import pytest

from benchmarks.calibrate import (
    LIMITS,
    HandledRobot,
    PersonWithRuler,
    calibrate,
    errors,
    faulty_robot,
    successes,
)
from calibration.fit import PoorFit
from calibration.infrared import fit_curve
from calibration.profile_update import current_profile, update_profile
from calibration.steps import run_step
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.tasks.predictor_training import train_predictor


@pytest.fixture
def path(tmp_path):
    return tmp_path / "robot.toml"


@contextlib.contextmanager
def robot_with(faults):
    with HandledRobot(Profile().updated(faults, "test")).disconnected() as platform:
        yield platform, PersonWithRuler(platform, 0)


def test_all_steps_recover_hidden_faults_and_the_twins_policy_works(path):
    truth, tint = faulty_robot(1)
    assert truth.camera.upside_down
    assert truth.wheels.left.motor_reversed
    assert truth.neck.us_per_deg < 0

    calibrate(truth, tint, 1, path)

    found = current_profile(path)
    assert {name: error for name, error in errors(found, truth).items() if error > LIMITS[name]} == {}
    assert found.neck.speed_deg == pytest.approx(truth.neck.speed_deg, rel=0.05)
    assert found.wheels.dead_band == pytest.approx(truth.wheels.dead_band, abs=0.01)
    assert train_predictor(found, seed=0).weights == [list(row) for row in found.predictor.weights]
    assert successes(found, truth, tint, 1, episodes=1) == 1


def test_wheels_without_encoders_are_fitted_and_a_stored_predictor_is_dropped(path):
    update_profile(path, {"wheels.encoders": False, "predictor.weights": [[1.0] * 5] * 3})
    faults = {"wheels.encoders": False, "wheels.right.gain": 1.2, "wheels.track": 0.1}
    with robot_with(faults) as (platform, person):
        run_step("wheels", platform, person, path)
    found = current_profile(path)
    assert found.wheels.top_speed == pytest.approx(0.35 / 1.2, rel=0.03)
    assert (found.wheels.left.gain, found.wheels.right.gain) == pytest.approx((1 / 1.2, 1), rel=0.03)
    assert found.wheels.track == pytest.approx(0.1, rel=0.03)
    assert found.predictor.weights == ()


@pytest.mark.parametrize("step", ["neck", "ir", "wheels", "predictor"])
def test_the_board_is_not_touched_without_permission(step, path):
    with robot_with({}) as (platform, person):
        person.permits = lambda motion: False
        with pytest.raises(ValueError, match="must move the robot"):
            run_step(step, platform, person, path)
        assert platform.link.servo_us == 0
    assert not path.exists()


@pytest.mark.parametrize(
    ("step", "faults", "advice"),
    [
        ("neck", {"neck.range_deg": 0}, "servo's power"),
        ("neck", {"colours.red": 90, "colours.blue": 90, "colours.yellow": 90}, "not in view"),
        ("wheels", {"wheels.encoders": False}, "left encoder does not count"),
        ("wheels", {"wheels.dead_band": 0.9}, "left wheel did not turn"),
        ("ir", {"ir.angles_deg": [160, -20, 20, -160]}, "order of the board's channels"),
    ],
)
def test_a_broken_robot_is_refused_with_advice(step, faults, advice, path):
    with robot_with(faults) as (platform, person), pytest.raises(PoorFit, match=advice):
        run_step(step, platform, person, path)
    assert not path.exists()


def test_a_flat_battery_ends_a_step_before_the_wheels_turn(path):
    with robot_with({"battery.volts": 5.0}) as (platform, person):
        with pytest.raises(RobotError, match=r"battery is low, at 5\.0 V"):
            run_step("wheels", platform, person, path)
        assert platform.world.robot.left.travel == 0


def test_a_wrong_answer_about_a_wheel_is_caught_on_the_floor(path):
    with robot_with({}) as (platform, person):
        person.saw_turning = lambda side: "backward"
        with pytest.raises(PoorFit, match="wrong way"):
            run_step("wheels", platform, person, path)


def test_swings_that_the_stop_reflex_bends_are_refused(path):
    with robot_with({}) as (platform, person):
        by_the_wall = Pose(0.0, -0.53, 1.57, 0.0), Pose(0.0, 0.0, 0.0, 0.0)
        person.place_collar = lambda *_: (platform.lift(False), platform.place(*by_the_wall))
        with pytest.raises(PoorFit, match="farther from walls"):
            run_step("wheels", platform, person, path)


def test_an_interrupt_stops_the_motors_before_the_boards_own_timeout(path):
    with robot_with({}) as (platform, person):
        now, wait = platform.clock.now, platform.clock.wait_until

        def interrupt_once_driving(deadline):
            wait(deadline)
            if any(platform.link.duty):
                platform.clock.wait_until = wait
                raise KeyboardInterrupt

        platform.clock = SimpleNamespace(now=now, wait_until=interrupt_once_driving)
        with pytest.raises(KeyboardInterrupt):
            run_step("wheels", platform, person, path)
        wait(now() + 0.02)
        assert platform.link.duty == (0, 0)


def test_an_ir_curve_is_exact_on_worked_values_and_refused_if_it_has_a_hump():
    gaps = [0.28, 0.18, 0.08, 0.03, 0.02, 0.01]
    for counts in [100, 150, 300, 600], [100, 150, 300, 600, 650, 400], [100, 150, 300, 600, 1023]:
        assert fit_curve(gaps, counts, "it") == pytest.approx((30, 0.02, 0), abs=1e-9)
    with pytest.raises(PoorFit, match="strays"):
        fit_curve(gaps, [100, 250, 260, 600], "it")
