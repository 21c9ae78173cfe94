from dataclasses import astuple
from math import inf, nan, pi

import numpy as np
import pytest

from tlrl_embedded.model.geometry import bearing_of, image_x, wrap
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.trail import Pose, Trail
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command


def test_angles_wrap_to_the_same_direction():
    assert [wrap(a) for a in (1, 1.5 * pi, -1.5 * pi, 20 * pi + 1)] == pytest.approx([1, -pi / 2, pi / 2, 1])


def test_the_left_of_the_image_is_a_positive_bearing():
    assert bearing_of(0.0, 0.5) == pytest.approx(pi / 4)
    assert image_x(-pi / 4, 0.5) == pytest.approx(1.0)


def test_limits_slow_both_wheels_alike_and_clamp_the_neck(make_profile):
    limits = Limits(make_profile())
    assert astuple(limits.apply(Command(0.1, -0.2, 1.0))) == (0.1, -0.2, 1.0)
    assert astuple(limits.apply(Command(0.1, -0.5, 0.0))) == pytest.approx((0.05, -0.25, 0.0))
    assert astuple(limits.apply(Command(0.1, 0.1, -3.0))) == pytest.approx((0.1, 0.1, -pi / 2))


@pytest.mark.parametrize("values", [(nan, 0, 0), (0, inf, 0), (0, 0, nan), (inf, -inf, 0)])
def test_limits_refuse_a_command_that_is_not_finite(make_profile, values):
    with pytest.raises(ValueError, match="finite"):
        Limits(make_profile()).apply(Command(*values))


def test_units_match_hand_worked_counts(make_profile):
    units = Units(make_profile(neck__us_per_deg=-10))
    assert units.ir_counts(0.075) == pytest.approx(200)
    assert [units.ir_distance(counts) for counts in (200, 0, 1023)] == pytest.approx([0.075, 0.3, 0.0])
    assert units.neck_pulse(pi / 4) == pytest.approx(1050)
    assert units.neck_yaw(1950) == pytest.approx(-pi / 4)


def test_noise_uses_each_of_its_generators_draws_once():
    noise = Noise(np.random.default_rng(3))
    draws = [noise.normal(2.0) for _ in range(2048)]
    assert sorted(draws) == sorted(2 * np.random.default_rng(3).standard_normal(2048))


def test_short_arcs_add_up_to_a_quarter_circle():
    pose = Pose(0, 0, 0, 0)
    for _ in range(50):
        pose.advance(pi / 100, pi / 100)
    assert astuple(pose) == pytest.approx((1, 1, pi / 2, 0), abs=1e-4)


@pytest.mark.parametrize(("count", "oldest"), [(3, 0), (256, 0), (257, 1), (700, 444)])
def test_a_trail_interpolates_and_holds_its_ends(count, oldest):
    trail = Trail()
    for time in range(count):
        trail.record(time, Pose(time, 2 * time, -time, 7))
    for time in np.arange(-1, count + 1, 0.75):
        held = min(max(time, oldest), count - 1)
        assert astuple(trail.at(time)) == pytest.approx((held, 2 * held, -held, 7))
