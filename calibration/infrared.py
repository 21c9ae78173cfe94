"""Fits each IR sensor's curve, `counts = gain / (distance + shift)`, and finds its peak, against a wall."""

import numpy as np

from calibration.fit import Fit, PoorFit
from calibration.moves import connected
from calibration.person import Person, get_permission
from tlrl_embedded.model.profile import ADC_FULL_SCALE, Infrared, Profile
from tlrl_embedded.model.units import Units
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform

GAPS, LEAST_GAP = 8, 0.02
MAX_ERROR = 0.08
LEAST_SHIFT = 0.0001
RAW = {
    "ir.gain": 1.0,
    "ir.shift": LEAST_SHIFT,
    "ir.reach": 2.0,
    "ir.gains": (),
    "ir.shifts": (),
    "ir.peaks": (),
}
"""A curve that clips no count, so that a distance can be turned back into one."""


def calibrate_ir(platform: Platform, person: Person, profile: Profile) -> Fit:
    if not profile.ir.angles_deg:
        raise ValueError("ir.angles_deg is empty, so the board has no IR sensor to calibrate")
    get_permission(person, "The neck will turn to face ahead. The wheels will stay still.")
    raw = profile.updated(RAW, "the IR fit")
    gaps = np.unique(np.geomspace(LEAST_GAP, 0.8 * profile.ir.reach, GAPS).round(2))[::-1].tolist()
    gains, shifts, peaks, lines = [], [], [], []
    for sensor, angle in enumerate(profile.ir.angles_deg):
        counts: list[float] = []
        for gap in gaps:
            person.place_wall(sensor, angle, gap)
            counts.append(_counts(platform, raw, sensor))
            if _past_the_peak(counts):
                break
        name = f"IR sensor {sensor} (at {angle:g} degrees)"
        gain, shift, error = fit_curve(gaps, counts, name)
        gains.append(round(gain, 2))
        shifts.append(round(shift, 4))
        peaks.append(round(max(counts)))
        found = Infrared(angles_deg=(angle,), gain=gains[-1], shift=shifts[-1], peaks=(peaks[-1],))
        try:
            found.check_guards(profile.safety.stop_distance)
        except ValueError as blind:
            raise PoorFit(f"{name}: {blind}, and run this step again") from None
        lines.append(
            f"{name}: gain {gain:.2f}, shift {1000 * shift:.1f} mm, error {error:.1%}. "
            f"It reads up to {peaks[-1]} counts, and guards from {1000 * found.nearest:.0f} mm."
        )
    shared = {"ir.gain": round(float(np.mean(gains)), 2), "ir.shift": round(float(np.mean(shifts)), 4)}
    return Fit({**shared, "ir.gains": gains, "ir.shifts": shifts, "ir.peaks": peaks}, "\n".join(lines))


def _counts(platform: Platform, raw: Profile, sensor: int) -> float:
    with connected(platform, raw, camera=False) as robot:
        robot.readings.clear()
        robot.hold(Command(0.0, 0.0, 0.0), 2.0)
    return float(np.mean([Units(raw).ir_counts(reading.ir[sensor]) for reading in robot.readings]))


def _past_the_peak(counts: list[float]) -> bool:
    return counts[-1] > ADC_FULL_SCALE - 1 or counts[-1] < max(counts)


def fit_curve(gaps: list[float], counts: list[float], name: str) -> tuple[float, float, float]:
    """The gain, the shift and the RMS error as a share of the counts, which go from far to near."""
    # The highest count may lie on either side of the peak.
    rising = int(np.argmax(counts)) if _past_the_peak(counts) else len(counts)
    if rising < 3 or max(counts) < 1.3 * counts[0]:
        raise PoorFit(
            f"{name} reads {counts[0]:.0f} far from the wall and at most {max(counts):.0f} nearer: "
            "check its wires, and that ir.angles_deg is in the order of the board's channels. "
            "For a sensor of long range, raise ir.reach"
        )
    gaps, counts = gaps[:rising], counts[:rising]
    # These weights make each point's error a share of its counts.
    slope, offset = np.polyfit(gaps, 1 / np.array(counts), 1, w=counts).tolist()
    gain, shift = 1 / slope, max(offset / slope, LEAST_SHIFT)
    error = float(np.sqrt(np.mean((gain / np.add(gaps, shift) / counts - 1) ** 2)))
    if error > MAX_ERROR:
        raise PoorFit(
            f"{name} strays {error:.0%} from its curve: face it squarely to a matt wall, out of sunlight"
        )
    return gain, shift, error
