"""Fits the motors, the encoders' scale and the track.

The camera measures angles well, so each wheel swings the robot about the other while it watches the collar.
One straight run, measured with a ruler, turns those angles into metres.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from calibration.fit import Fit, PoorFit
from calibration.moves import COLLAR_DISTANCE, TICK, Moves, connected
from calibration.person import SIDES, Person, Side, get_permission
from calibration.wheel_directions import find_directions, one_wheel
from tlrl_embedded.control.driver import driver_for
from tlrl_embedded.model.geometry import DEGREE
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.base import Platform

ORIGIN = "the wheels' fit"
POWERS = (0.2, 0.3, 0.4, 0.5, 0.6)
SWINGS = 4
LEAST_TURN = 2 * DEGREE
LONGEST_SWING = 2.0
START_DELAY = 0.0025
"""The board starts a wheel at its next control step, half of one later on average, but stops it at once."""
MAX_IDLE_TRAVEL = 0.002
RUN = 0.5
MAX_SCATTER = 0.08


class Swing(NamedTuple):
    """Both are positive if the wheel went the way it was told to."""

    turn: float
    seconds: float
    travel: float


class Motors(NamedTuple):
    dead_band: float
    left: float
    right: float
    """Radians a second by which that wheel alone would turn the robot at full power."""
    scatter: float


def calibrate_wheels(platform: Platform, person: Person, profile: Profile) -> Fit:
    if not driver_for(profile).tunes_wheels:
        raise ValueError("only our firmware lets the wheels be calibrated; fill in [wheels] by hand")
    directions = find_directions(platform, person, profile)
    profile = profile.updated(directions.changes, ORIGIN)

    person.place_collar(COLLAR_DISTANCE, 0.0)
    get_permission(person, "The robot will swing from side to side on the floor for about a minute.")
    motors = _fit_motors(platform, profile)
    rough = profile.updated(_motor_keys(motors, profile.wheels.track, profile), ORIGIN)
    counted_track, track_scatter = _counted_track(platform, rough)
    scale = _metres_per_counted_metre(platform, person, rough)

    track = counted_track * scale
    changes = {**directions.changes, **_motor_keys(motors, track, profile), "wheels.track": round(track, 5)}
    if profile.wheels.encoders:
        ticks = profile.wheels.ticks_per_metre / scale * (1 - profile.wheels.slip)
        changes["wheels.ticks_per_metre"] = round(ticks, 1)
    wheels = profile.updated(changes, ORIGIN).wheels
    lines = [
        directions.report,
        f"Dead band: {wheels.dead_band:.3f}. Top speed: {wheels.top_speed:.3f} m/s. "
        f"Gains: left {wheels.left.gain:.3f}, right {wheels.right.gain:.3f}. Scatter {motors.scatter:.1%}.",
        f"Track: {1000 * track:.1f} mm, scatter {track_scatter:.1%}.",
    ]
    if wheels.encoders:
        lines.append(f"Encoders: {wheels.ticks_per_metre:.0f} ticks a metre.")
    return Fit(changes, "\n".join(lines))


def _motor_keys(motors: Motors, track: float, profile: Profile) -> dict[str, Any]:
    """The weaker motor sets the top speed, and the stronger one is held back to match it."""
    weaker = min(motors.left, motors.right)
    return {
        "wheels.dead_band": round(motors.dead_band, 3),
        "wheels.top_speed": round(weaker * track / (1 - profile.wheels.slip), 4),
        "wheels.left.gain": round(weaker / motors.left, 3),
        "wheels.right.gain": round(weaker / motors.right, 3),
    }


def _swings(robot: Moves, profile: Profile, side: Side, speed: float) -> list[Swing]:
    """Swing the collar from one side of the picture to the other. Empty if the wheel hardly turns."""
    edge = 0.28 * DEGREE * profile.camera.view_deg
    # Forward on the right wheel turns the robot left, about the left wheel.
    leftward = 1 if side == "right" else -1
    pivot = leftward * profile.wheels.track / 2
    spot, rate, swings = robot.look(), 2 * speed / profile.wheels.track, []
    for _ in range(1 + SWINGS):
        way = math.copysign(1, spot.bearing)
        # In whole ticks, the board's own steps neither lengthen a swing nor cut it short.
        seconds = TICK * math.ceil(min((abs(spot.bearing) + edge) / rate, LONGEST_SWING) / TICK)
        left, right = robot.pulse(*one_wheel(side, way * leftward * speed), seconds)
        travel, idle = (left, right) if side == "left" else (right, left)
        if abs(idle) > MAX_IDLE_TRAVEL:
            raise PoorFit(
                "the wheel that should stand still turned, as it does when the stop reflex acts: "
                "move the robot farther from walls and cables, and run `tlrl-calibrate ir` first"
            )
        spots = spot, (spot := robot.look())
        before, after = (math.atan2(d * math.sin(b) - pivot, d * math.cos(b)) for b, d in spots)
        turn = way * (before - after)
        if turn < -LEAST_TURN:
            raise PoorFit(
                f"the {side} wheel turns the robot the wrong way: run the step again, and call a wheel's "
                "turning forward if its top moves toward the robot's front"
            )
        if turn < LEAST_TURN:
            return []
        rate = turn / seconds
        swings.append(Swing(turn, seconds - START_DELAY, way * leftward * travel))
    # The first was short, since the wheel's speed was only a guess.
    return swings[1:]


def _fit_motors(platform: Platform, profile: Profile) -> Motors:
    # With these keys the board passes a command straight on, as a share of full power.
    raw = {"encoders": False, "dead_band": 0.0, "left.gain": 1.0, "right.gain": 1.0}
    bare = profile.updated({f"wheels.{key}": value for key, value in raw.items()}, ORIGIN)
    bare = bare.updated({"safety.max_acceleration": 1000.0}, ORIGIN)
    top, rows = profile.wheels.top_speed, []
    powers = np.array(POWERS) * min(1.0, profile.safety.max_speed / top / max(POWERS))
    with connected(platform, bare) as robot:
        for place, side in enumerate(SIDES):
            turning = {power: _swings(robot, bare, side, power * top) for power in powers.tolist()}
            if sum(map(bool, turning.values())) < 3:
                raise PoorFit(
                    f"the {side} wheel hardly moves the robot at up to {powers[-1]:.0%} of full power: "
                    "charge the battery, and check that the wheel is free and on the floor"
                )
            rows += [(place, power, s.turn / s.seconds) for power, swings in turning.items() for s in swings]
    places, power, rate = np.transpose(rows)
    wheel = np.stack([places == 0, places == 1], axis=1)

    def fitted(dead_band: float) -> Motors:
        useful = wheel * ((power - dead_band) / (1 - dead_band))[:, None]
        full = np.linalg.lstsq(useful, rate, rcond=None)[0]
        scatter = np.sqrt(np.mean((useful @ full - rate) ** 2)) / rate.mean()
        return Motors(dead_band, float(full[0]), float(full[1]), float(scatter))

    motors = min(map(fitted, np.arange(0, power.min(), 0.001).tolist()), key=lambda fit: fit.scatter)
    if motors.scatter > MAX_SCATTER:
        raise PoorFit(
            f"the wheels' speeds scatter by {motors.scatter:.0%} about a straight line: "
            "charge the battery, use a floor that grips, and keep cables from dragging"
        )
    if not 0.5 <= motors.left / motors.right <= 2:
        raise PoorFit("one motor is over twice as fast as the other: look for a rubbing wheel or a bad gear")
    return motors


def _counted_track(platform: Platform, profile: Profile) -> tuple[float, float]:
    """The track in the metres that the wheels count, and its scatter."""
    speed = min(profile.wheels.cruise_speed, profile.wheels.top_speed, profile.safety.max_speed) / 2
    with connected(platform, profile) as robot:
        by_wheel = [_swings(robot, profile, side, speed) for side in SIDES]
    tracks = [swing.travel / swing.turn for swings in by_wheel for swing in swings]
    if not all(by_wheel) or not np.std(tracks) < MAX_SCATTER * np.mean(tracks):
        raise PoorFit(
            "the wheels' counts do not match the robot's turns: use a floor that grips, check the "
            "encoders, and set wheels.ticks_per_metre to within a third of the truth"
        )
    return float(np.mean(tracks)), float(np.std(tracks) / np.mean(tracks))


def _metres_per_counted_metre(platform: Platform, person: Person, profile: Profile) -> float:
    person.mark_start(1.6 * RUN)
    get_permission(person, f"The robot will drive about {RUN:g} m straight ahead.")
    speed = min(profile.wheels.cruise_speed, profile.wheels.top_speed, profile.safety.max_speed)
    with connected(platform, profile, camera=False) as robot:
        counted = sum(robot.pulse(speed, speed, RUN / speed)) / 2
    measured = person.measure_travel()
    if not (counted > RUN / 2 and 0.5 < measured / counted < 2):
        raise PoorFit(
            f"the wheels counted {1000 * counted:.0f} mm and the ruler says {1000 * measured:.0f} mm: clear "
            "the way, check the reading, and set wheels.ticks_per_metre and wheels.track roughly right"
        )
    return measured / counted
