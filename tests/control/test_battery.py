"""The default battery is 7.4 V: it pauses below 6.66 V, and goes on above 7.18 V."""

import math

import pytest

from tlrl_embedded.control.supervisor import BatteryGauge
from tlrl_embedded.model.profile import Profile


@pytest.fixture
def hold():
    """Holds the battery at a voltage for a while, and says whether it was low at any time, and at the end."""
    gauge = BatteryGauge(Profile(), unattended=True)

    def hold(volts, seconds):
        lows = []
        for _ in range(round(30 * seconds)):
            gauge.update(volts, 1 / 30)
            lows.append(gauge.low)
        return any(lows), lows[-1]

    return hold


def test_a_sag_is_no_low_battery(hold):
    hold(7.0, 2)
    for _ in range(20):
        assert hold(5.5, 0.5) == hold(7.0, 4) == (False, False)


def test_it_stays_low_until_well_above_where_it_paused(hold):
    assert hold(6.7, 60) == (False, False)
    assert hold(6.6, 20) == hold(7.1, 60) == (True, True)
    assert hold(7.3, 10) == (True, False)


@pytest.mark.parametrize("volts", [6.2, 5.0, 3.0])
def test_a_battery_that_starts_flat_is_low_within_a_second(hold, volts):
    assert hold(volts, 1) == (True, True)


def test_a_battery_that_is_switched_off_is_low(hold):
    hold(7.4, 1)
    assert hold(0.0, 1) == hold(0.0, 60) == (True, True)


@pytest.mark.parametrize("volts", [math.nan, 0.0, 1.0])
def test_a_board_that_measures_no_battery_is_never_low(hold, volts):
    for _ in range(5):
        assert hold(6.0, 0.1) == hold(volts, 10) == (False, False)


def test_it_must_resume_above_where_it_pauses(make_profile):
    with pytest.raises(ValueError, match="resume_above"):
        make_profile(battery__resume_above=0.8)
