"""Fits each IR sensor's curve, `counts = gain / (distance + shift)`, against a wall."""

import numpy as np

from calibration.fit import Fit, PoorFit
from calibration.person import Person, get_permission
from calibration.station import station
from tlrl_embedded.model.profile import ADC_FULL_SCALE, Profile
from tlrl_embedded.model.units import Units
from tlrl_embedded.runs.workshop import Workshop

GAPS = 4
MAX_ERROR = 0.08
LEAST_SHIFT = 0.0001
RAW = {"ir.gain": 1.0, "ir.shift": LEAST_SHIFT, "ir.reach": 2.0, "ir.gains": (), "ir.shifts": ()}
"""A curve that clips no count, so that a distance can be turned back into one."""


def calibrate_ir(workshop: Workshop, person: Person, profile: Profile) -> Fit:
    get_permission(person, "The neck will turn to face ahead. The wheels will stay still.")
    raw = profile.updated(RAW, "the IR fit")
    gaps = np.linspace(profile.safety.stop_distance, 0.8 * profile.ir.reach, GAPS).round(2).tolist()
    gains, shifts, lines = [], [], []
    for sensor, angle in enumerate(profile.ir.angles_deg):
        counts = []
        for gap in gaps:
            person.place_wall(sensor, angle, gap)
            counts.append(_counts(workshop, raw, sensor))
        name = f"IR sensor {sensor} (at {angle:g} degrees)"
        gain, shift, error = fit_curve(gaps, counts, name)
        gains.append(round(gain, 2))
        shifts.append(round(shift, 4))
        lines.append(f"{name}: gain {gain:.2f}, shift {1000 * shift:.1f} mm, error {error:.1%}.")
    shared = {"ir.gain": round(float(np.mean(gains)), 2), "ir.shift": round(float(np.mean(shifts)), 4)}
    return Fit({**shared, "ir.gains": gains, "ir.shifts": shifts}, "\n".join(lines))


def _counts(workshop: Workshop, raw: Profile, sensor: int) -> float:
    with station(workshop, raw, camera=False) as robot:
        robot.readings.clear()
        robot.hold(robot.command, 2.0)
    return float(np.mean([Units(raw).ir_counts(reading.ir[sensor]) for reading in robot.readings]))


def fit_curve(gaps: list[float], counts: list[float], name: str) -> tuple[float, float, float]:
    """The gain, the shift and the RMS error as a share of the counts."""
    if max(counts) > ADC_FULL_SCALE - 1:
        raise PoorFit(f"{name} reads full scale: check its wires, or raise safety.stop_distance")
    if counts[0] < 1.3 * counts[-1]:
        raise PoorFit(
            f"{name} reads {counts[0]:.0f} near the wall and {counts[-1]:.0f} far from it: "
            "check its wires, and that ir.angles_deg is in the order of the board's channels"
        )
    slope, offset = np.polyfit(gaps, 1 / np.array(counts), 1).tolist()
    gain, shift = 1 / slope, max(offset / slope, LEAST_SHIFT)
    error = float(np.sqrt(np.mean((gain / np.add(gaps, shift) / counts - 1) ** 2)))
    if error > MAX_ERROR:
        raise PoorFit(
            f"{name} strays {error:.0%} from its curve: face it squarely to a matt wall, out of sunlight, "
            "and raise safety.stop_distance if the sensor is blind so near"
        )
    return gain, shift, error
