"""Converts between SI units and the raw counts of a board's pins, in both directions."""

from tlrl_embedded.model.geometry import DEGREE
from tlrl_embedded.model.profile import ADC_FULL_SCALE, Profile


class Units:
    def __init__(self, profile: Profile, sensor: int | None = None) -> None:
        """The IR conversions follow the curve of `sensor`, or else the one that all sensors share."""
        self.ticks_per_metre = profile.wheels.ticks_per_metre
        self.volts_per_count = profile.battery.full_scale_volts / ADC_FULL_SCALE
        shared = profile.ir.gain, profile.ir.shift
        self._ir_gain, self._ir_shift = shared if sensor is None else profile.ir.curves[sensor]
        peaks = profile.ir.peak_counts
        self._ir_peak = min(peaks, default=ADC_FULL_SCALE) if sensor is None else peaks[sensor]
        self._ir_fold = self._ir_gain / self._ir_peak - self._ir_shift
        self._ir_reach = profile.ir.reach
        self._centre_us = profile.neck.centre_us
        self._us_per_radian = profile.neck.us_per_deg / DEGREE

    def ir_counts(self, distance: float) -> float:
        return self._ir_gain / (distance + self._ir_shift)

    def ir_output(self, distance: float) -> float:
        """What the sensor really reads: `ir_counts` as far as its peak, then less, and nothing at contact."""
        if distance < self._ir_fold:
            return self._ir_peak * distance / self._ir_fold
        return self.ir_counts(distance)

    def ir_distance(self, counts: float) -> float:
        distance = self._ir_gain / max(counts, 1.0) - self._ir_shift
        return min(max(distance, 0.0), self._ir_reach)

    def neck_pulse(self, yaw: float) -> float:
        return self._centre_us + yaw * self._us_per_radian

    def neck_yaw(self, pulse: float) -> float:
        return (pulse - self._centre_us) / self._us_per_radian
