"""Fits the neck's servo and the camera's latency, by watching a collar while the neck turns."""

import math
from typing import Any

import numpy as np

from calibration.fit import Fit, PoorFit
from calibration.moves import COLLAR_DISTANCE, NOT_SEEN, Moves, connected
from calibration.person import Person, get_permission
from tlrl_embedded.model.geometry import DEGREE
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform

ORIGIN = "the neck's fit"
PLACEMENTS = 3
NUDGE_DEG = 5.0
MAX_SCATTER_DEG = 1.0
MAX_CENTRE_ERROR_DEG = 1.5
SLOW_DEG, FAST_DEG = 45.0, 2000.0
"""Degrees a second: one that any servo keeps up with, and one that none does."""
MAX_LATENCY = 0.5
SHORTEST_US, LONGEST_US = 400, 2600


def calibrate_neck(platform: Platform, person: Person, profile: Profile) -> Fit:
    get_permission(person, f"The neck will turn up to {profile.neck.range_deg:g} degrees to each side.")
    person.place_collar(COLLAR_DISTANCE, 0.0)
    changes: dict[str, Any] = {"camera.upside_down": _is_upside_down(platform, profile)}
    lines = [f"Camera: {'upside down' if changes['camera.upside_down'] else 'upright'}."]
    if profile.neck.range_deg < 2 * NUDGE_DEG:
        return Fit(changes, f"{lines[0]}\nThe neck is fixed, so camera.latency was not measured.")
    for measure in (_pointing, _latency, _speed, _range):
        fit = measure(platform, person, profile.updated(changes, ORIGIN))
        changes |= fit.changes
        lines.append(fit.report)
    return Fit(changes, "\n".join(lines))


def _is_upside_down(platform: Platform, profile: Profile) -> bool:
    """Upside down, the collar's colours come in the wrong order, so only one way up finds it."""
    for upside_down in (profile.camera.upside_down, not profile.camera.upside_down):
        with connected(platform, profile.updated({"camera.upside_down": upside_down}, ORIGIN)) as robot:
            if robot.search():
                return upside_down
    raise PoorFit(NOT_SEEN)


def _sweep(profile: Profile) -> float:
    """Radians to each side through which a collar ahead stays well inside the picture."""
    return DEGREE * min(0.3 * profile.camera.view_deg, profile.neck.range_deg)


def _pointing(platform: Platform, person: Person, profile: Profile) -> Fit:
    neck, reach = profile.neck, DEGREE * profile.neck.range_deg
    with connected(platform, profile) as robot:
        ahead = robot.look().bearing
        robot.turn_neck(DEGREE * NUDGE_DEG)
        rough = (ahead - robot.look().bearing) / (DEGREE * NUDGE_DEG)
        if abs(rough) < 0.2:
            raise PoorFit(
                "the picture does not move with the neck: check the servo's power and signal wires, "
                "or set neck.range_deg = 0 if the neck is fixed"
            )
        # There and back, so that backlash shows as scatter and not as an offset.
        across = np.linspace(-1, 1, 7) * _sweep(profile)
        yaws = np.clip((ahead - np.r_[across, across[-2::-1]]) / rough, -reach, reach)
        bearings = [_bearing_at(robot, yaw) for yaw in yaws.tolist()]
    slope, offset = np.polyfit(yaws, bearings, 1).tolist()
    scatter = float(np.std(bearings - slope * yaws)) / DEGREE
    if scatter > MAX_SCATTER_DEG:
        raise PoorFit(
            f"the neck points {scatter:.1f} degrees off a straight line: tighten the servo's horn, "
            "keep the robot and the collar still, and run `tlrl-calibrate camera`"
        )

    # Only the person knows where the body's front is, and several placements average out their error.
    offsets = [offset]
    for _ in range(PLACEMENTS - 1):
        person.place_collar(COLLAR_DISTANCE, 0.0)
        with connected(platform, profile) as robot:
            yaw = float(np.median(yaws))
            offsets.append(_bearing_at(robot, yaw) - slope * yaw)
    error = float(np.std(offsets, ddof=1)) / math.sqrt(PLACEMENTS) / DEGREE
    if error > MAX_CENTRE_ERROR_DEG:
        raise PoorFit(
            f"the placements leave the centre unsure by {error:.1f} degrees: "
            "stand both the robot and the collar on a ruled line"
        )
    centre = round(neck.centre_us - float(np.mean(offsets)) / slope / DEGREE * neck.us_per_deg)
    scale = round(-neck.us_per_deg / slope, 3)
    widest = math.floor(min(centre - SHORTEST_US, LONGEST_US - centre) / abs(scale))
    return Fit(
        {"neck.centre_us": centre, "neck.us_per_deg": scale, "neck.range_deg": min(neck.range_deg, widest)},
        f"Centre: {centre} us, +- {error:.2f} deg. "
        f"Scale: {scale:.2f} us a degree, scatter {scatter:.2f} deg.",
    )


def _bearing_at(robot: Moves, yaw: float) -> float:
    robot.turn_neck(yaw)
    return robot.look().bearing


def _film(robot: Moves, yaw: float, seconds: float) -> list[tuple[float, float]]:
    """Send the neck to `yaw`, and return each frame's arrival and the collar's bearing in it."""
    end, frames = robot.clock.now() + seconds, []
    while robot.clock.now() < end:
        arrival, spot = robot.glance(Command(0.0, 0.0, yaw))
        if spot:
            frames.append((arrival, spot.bearing))
    return frames


def _latency(platform: Platform, person: Person, profile: Profile) -> Fit:
    """The delay that best lays the picture's motion over the neck's."""
    sweep = _sweep(profile)
    with connected(platform, profile.updated({"neck.speed_deg": SLOW_DEG}, ORIGIN)) as robot:
        seconds = 2 * sweep / DEGREE / SLOW_DEG
        frames = [frame for way in (1, -1, 1, -1) for frame in _film(robot, way * sweep, seconds)]
    if len(frames) < 10:
        raise PoorFit("the collar is lost when the neck moves: add light, so that frames blur less")
    arrivals, bearings = np.transpose(frames)
    times, yaws = np.transpose([(reading.time, reading.neck) for reading in robot.readings])
    delays = np.arange(0, MAX_LATENCY, 0.001)
    scatters = np.std(bearings + np.interp(arrivals - delays[:, None], times, yaws), axis=1) / DEGREE
    latency, scatter = round(float(delays[scatters.argmin()]), 3), scatters.min()
    if scatter > 2 * MAX_SCATTER_DEG:
        raise PoorFit(
            f"no steady latency explains the frames (scatter {scatter:.1f} degrees): "
            "stop other programs, lower camera.rate or the frame's size, and check the servo's supply"
        )
    return Fit({"camera.latency": latency}, f"Latency: {1000 * latency:.0f} ms, scatter {scatter:.2f} deg.")


def _speed(platform: Platform, person: Person, profile: Profile) -> Fit:
    """The slope of yaw against time in mid-swing, when the pulse jumps and the servo alone sets the pace."""
    sweep, swings, period = _sweep(profile), 8, 1 / profile.camera.rate
    points = []
    with connected(platform, profile.updated({"neck.speed_deg": FAST_DEG}, ORIGIN)) as robot:
        ahead = robot.look().bearing
        robot.turn_neck(-sweep)
        for swing in range(swings):
            way = (-1) ** swing
            # Each swing starts at another moment between frames, so a fast one is still sampled all along.
            robot.glance()
            robot.clock.wait_until(robot.clock.now() + period * (swing + 0.5) / swings)
            start = robot.clock.now()
            frames = _film(robot, way * sweep, profile.camera.latency + 2 * sweep / DEGREE / SLOW_DEG)
            points += [(arrival - start, way * (ahead - bearing)) for arrival, bearing in frames]
    midway = [(time, yaw / DEGREE) for time, yaw in points if abs(yaw) < 0.85 * sweep]
    if len(midway) < 4:
        return Fit({}, "Speed: too fast for the camera to follow, so neck.speed_deg is left as it was.")
    times, yaws = np.transpose(midway)
    (pace, _), covariance = np.polyfit(yaws, times, 1, cov=True)
    error = math.sqrt(covariance[0, 0])
    if not pace > 5 * error:
        raise PoorFit("the neck's speed differs from swing to swing: check the servo's supply and its cable")
    speed = round(1 / pace)
    return Fit({"neck.speed_deg": speed}, f"Speed: {speed} deg/s, +- {error / pace:.1%}.")


def _range(platform: Platform, person: Person, profile: Profile) -> Fit:
    left, right = (_reach(platform, person, profile, way) for way in (1, -1))
    reach = round(min(left, right), 1)
    return Fit({"neck.range_deg": reach}, f"Range: {left:.1f} deg to the left and {right:.1f} to the right.")


def _reach(platform: Platform, person: Person, profile: Profile, way: int) -> float:
    """Step outward until the picture stops following, but never past the profile's range."""
    limit, sweep = profile.neck.range_deg, _sweep(profile) / DEGREE
    person.place_collar(COLLAR_DISTANCE, way * round(limit - sweep))
    directions = []
    with connected(platform, profile) as robot:
        for yaw in np.linspace(limit - 2 * sweep, limit, 9).tolist():
            robot.turn_neck(way * DEGREE * yaw)
            spot = robot.search()
            directions.append(math.nan if spot is None else yaw + way * spot.bearing / DEGREE)
            shortfall = directions[-1] - directions[0]
            if not shortfall < 2 * MAX_SCATTER_DEG:
                break
    if len(directions) <= 2 or math.isnan(shortfall):
        raise PoorFit(
            f"the neck does not follow the collar toward {limit:g} degrees {'left' if way > 0 else 'right'}: "
            "check the collar's place and the camera's cable, or lower neck.range_deg by 30"
        )
    return float(yaw - shortfall if shortfall > MAX_SCATTER_DEG / 2 else limit)
