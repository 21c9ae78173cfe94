"""Tells a low battery from one that sags under load, and from a board that measures none."""

import math

from tlrl_embedded.model.profile import Battery
from tlrl_embedded.model.values import Reading

SMOOTHING_SECONDS = 5.0
SENSED_ABOVE = 0.7
"""A share of `battery.volts`. An input that has never read more is taken to be unwired."""


class BatteryGauge:
    def __init__(self, battery: Battery) -> None:
        self.volts = math.nan
        """Smoothed, and NaN until a battery has been sensed."""
        self.low = False
        self.resume_volts = battery.resume_above * battery.volts
        self._pause_volts = battery.pause_below * battery.volts
        self._sensed_volts = SENSED_ABOVE * battery.volts
        self._time = -math.inf
        self._sensed_for = 0.0

    def update(self, reading: Reading) -> None:
        # One reading after a gap stands for no more than a moment.
        seconds, self._time = min(max(reading.time - self._time, 0.0), 0.2), reading.time
        if math.isnan(reading.battery):
            self._sensed_for = 0.0
            return
        if math.isnan(self.volts):
            # A floating input wanders, so one plausible reading is not enough.
            self._sensed_for = self._sensed_for + seconds if reading.battery > self._sensed_volts else 0.0
            if self._sensed_for < 0.5:
                return
            self.volts = reading.battery
        self.volts += (reading.battery - self.volts) * seconds / SMOOTHING_SECONDS
        self.low = self.volts < (self.resume_volts if self.low else self._pause_volts)
