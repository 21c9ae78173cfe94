"""Checks that move the robot a little, and ask the camera which way it really turned."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tlrl_embedded.doctor.finding import Finding, failed, ok, skipped, warning
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.platforms.measuring import ManualControl, Sample, manual_control

CHECKS = "neck", "latency", "left wheel", "right wheel"
GLANCE = math.radians(10)
NUDGE_SPEED, NUDGE_METRES = 0.05, 0.0125
# Long enough for the slowest camera that a profile allows to show the robot at rest.
SETTLE_SECONDS = 0.8
COAST_SECONDS = 0.2
# Of the motion that was asked for, less than the first share is none, and the second is the error allowed.
STILL, TOLERANCE = 0.25, 0.3
REST = Command(0.0, 0.0, 0.0)


def check_motion(profile: Profile, platform: Platform, sees: bool, may_drive: bool) -> Iterator[Finding]:
    findings: list[Finding] = []
    try:
        # Nothing is yielded in here: while a caller dawdled, the board would time out.
        with manual_control(platform, profile, camera=sees, stalls=False) as robot:
            findings += _neck(robot, profile)
            for side in ("left", "right") if may_drive else ():
                findings.append(_wheel(robot, profile, side))
    except (OSError, RobotError) as error:
        fix = "Check the cables. If the board browns out, give the motors and the servo their own supply."
        findings.append(failed(CHECKS[min(len(findings), len(CHECKS) - 1)], str(error), fix))
    yield from findings
    why = "an earlier move failed" if may_drive else "needs a sound battery and clear range sensors"
    yield from skipped(why, *CHECKS[len(findings) :])


def _rest(robot: ManualControl) -> Sample:
    return robot.hold(REST, SETTLE_SECONDS if robot.has_camera else COAST_SECONDS)[-1]


def _bearings(sample: Sample, profile: Profile) -> dict[str, float]:
    return {name: bearing_of(seen.x, profile.camera.focal) for name, seen in sample.sighting.objects.items()}


def _turn(before: Sample, after: Sample, profile: Profile) -> float:
    """How far the camera turned to the left, or NaN if no marker was in both frames."""
    were, are = _bearings(before, profile), _bearings(after, profile)
    turns = [were[name] - are[name] for name in were.keys() & are.keys()]
    return float(np.mean(turns)) if turns else math.nan


def _neck(robot: ManualControl, profile: Profile) -> list[Finding]:
    glance = min(GLANCE, math.radians(profile.neck.range_deg))
    if glance == 0:
        return skipped("the neck is fixed", "neck", "latency")
    before = _rest(robot)
    # Toward the markers, so that they stay in view.
    bearings = _bearings(before, profile)
    glance = math.copysign(glance, sum(bearings.values()))
    samples = [before, *robot.hold(Command(0.0, 0.0, glance), SETTLE_SECONDS)] if bearings else [before]
    robot.hold(REST, 0.3)
    share = _turn(before, samples[-1], profile) / glance
    if math.isnan(share):
        return skipped("needs a marker near the middle of the picture", "neck", "latency")
    detail = f"turned {math.degrees(share * abs(glance)):.1f} degrees for {math.degrees(abs(glance)):.0f}"
    if abs(share - 1) <= TOLERANCE:
        return [ok("neck", detail), _latency(samples, profile)]
    if abs(share) < STILL:
        neck = failed("neck", "does not turn", "Check the servo's signal wire and its supply.")
    elif share < 0:
        neck = failed("neck", "turns the wrong way", f"Set neck.us_per_deg = {-profile.neck.us_per_deg:g}.")
    else:
        neck = failed("neck", detail, "Run `tlrl-calibrate neck`.")
    return [neck, *skipped("needs a working neck", "latency")]


def _latency(samples: list[Sample], profile: Profile) -> Finding:
    """The picture should be half way through a turn when the neck is."""
    seen = [(sample.sighting.time, _turn(samples[0], sample, profile)) for sample in samples]
    felt = [(sample.reading.time, sample.reading.neck - samples[0].reading.neck) for sample in samples]
    error, believed = _half_way(seen) - _half_way(felt), profile.camera.latency
    detail = f"about {1000 * (believed + error):.0f} ms, where camera.latency is {1000 * believed:.0f} ms"
    if abs(error) > 1.5 / profile.camera.rate:
        return failed("latency", detail, "Run `tlrl-calibrate neck`.")
    return ok("latency", detail)


def _half_way(course: list[tuple[float, float]]) -> float:
    times, angles = np.array([point for point in course if not math.isnan(point[1])]).T
    return float(np.interp(0.5, np.maximum.accumulate(angles / angles[-1]), times))


class _Travel(NamedTuple):
    """A wheel's, in metres forward."""

    rolled: float
    """As the camera saw it, or NaN."""
    counted: float
    other_counted: float
    """By the other wheel's encoder."""


def _wheel(robot: ManualControl, profile: Profile, side: str) -> Finding:
    speed, seconds = _nudge(robot)

    def travel(start: Sample, end: Sample) -> _Travel:
        rolled = _turn(start, end, profile) * profile.wheels.track * (1 if side == "right" else -1)
        left, right = end.reading.left - start.reading.left, end.reading.right - start.reading.right
        return _Travel(rolled, left, right) if side == "left" else _Travel(rolled, right, left)

    def nudge(start: Sample, speed: float) -> Sample:
        command = Command(speed * (side == "left"), speed * (side == "right"), 0.0)
        robot.hold(command, seconds, lambda now: any(abs(far) >= NUDGE_METRES for far in travel(start, now)))
        return _rest(robot)

    before, overrides = _rest(robot), robot.loop.overrides
    after = nudge(before, speed)
    back = nudge(after, -speed)
    if robot.loop.overrides > overrides:
        return failed(f"{side} wheel", "the stop reflex held it back", "Clear the floor around the robot.")
    rolled, counted, other_counted = map(_direction, travel(before, after))
    if other_counted and not counted:
        plugs = {1: "encoders'", 0: "motors' or the encoders'", -1: "motors'"}[rolled]
        return failed(
            f"{side} wheel", "the other wheel's encoder counts", f"Swap the {plugs} left and right plugs."
        )
    # The other wheel rolling forward turns the robot just as this one would in rolling backward.
    if rolled < 0 < counted and _advances(robot):
        return failed(
            f"{side} wheel",
            "the other wheel turns",
            "Swap the left and right plugs of the motors and of any encoders.",
        )
    if not rolled and not counted and any(map(_direction, travel(after, back))):
        fix = f"Check the wires to the motor driver's direction pins. {robot.driver.one_way_advice}".strip()
        return failed(f"{side} wheel", "turns only when it is driven backward", fix)
    return _judge_wheel(robot, side, rolled, counted)


def _advances(robot: ManualControl) -> bool:
    """Whether the markers come nearer when both wheels are driven forward. The robot then goes back."""
    speed, seconds = _nudge(robot)
    stands = [_rest(robot)]
    for velocity in speed, -speed:
        robot.hold(
            Command(velocity, velocity, 0.0),
            seconds + NUDGE_METRES / speed,
            _has_counted(stands[-1], 2 * NUDGE_METRES),
        )
        stands.append(_rest(robot))
    before, after = stands[0].sighting.objects, stands[1].sighting.objects
    nearer = [before[name].distance - after[name].distance for name in before.keys() & after.keys()]
    return bool(nearer) and float(np.mean(nearer)) > NUDGE_METRES


def _has_counted(start: Sample, metres: float) -> Callable[[Sample], bool]:
    return lambda now: (
        max(abs(now.reading.left - start.reading.left), abs(now.reading.right - start.reading.right))
        >= metres
    )


def _nudge(robot: ManualControl) -> tuple[float, float]:
    """The speed of a nudge, and the longest that a sound wheel takes over one."""
    speed, start_seconds = robot.driver.slow_start(min(NUDGE_SPEED, robot.profile.speed_limit))
    return speed, start_seconds + NUDGE_METRES / speed


def _direction(metres: float) -> int:
    return (metres > STILL * NUDGE_METRES) - (metres < -STILL * NUDGE_METRES)


def _judge_wheel(robot: ManualControl, side: str, rolled: int, counted: int) -> Finding:
    """Driven forward, it `rolled` as the camera saw and `counted` as its encoder did: 1, -1, or 0 for not."""
    profile, tunable = robot.profile, robot.driver.tunes_wheels
    check, wheel = f"{side} wheel", getattr(profile.wheels, side)

    def reverse(part: str) -> str:
        if not tunable:
            return f"Swap the {part}'s two {'signal ' * (part == 'encoder')}wires."
        key = f"{part}_reversed"
        return f"Set wheels.{side}.{key} = {str(not getattr(wheel, key)).lower()}."

    on_the_floor = "Stand the robot on the floor, facing a marker, and try again."
    if not (profile.camera.present or profile.wheels.encoders):
        return Finding(check, "skipped", "needs a camera or encoders")
    if not rolled and not counted:
        return failed(check, "does not turn", "Check the motor's wires and supply, and wheels.dead_band.")
    if not rolled and counted < 0:
        return failed(
            check, "its motor or its encoder is reversed; the camera cannot say which", on_the_floor
        )
    if not (rolled or profile.camera.present):
        return ok(check, "counts forward; with no camera, watch that it rolls forward too")
    if not rolled:
        return warning(check, "counts forward, but the camera did not see the robot turn", on_the_floor)
    faults = {}
    if rolled < 0:
        faults["its motor is reversed"] = reverse("motor")
    if profile.wheels.encoders and not counted:
        without = ", or set wheels.encoders = false" if tunable else ""
        faults["its encoder counts nothing"] = f"Check the encoder's wires{without}."
    elif profile.wheels.encoders and counted != rolled:
        faults["its encoder is reversed"] = reverse("encoder")
    if faults:
        return failed(check, " and ".join(faults), " ".join(faults.values()))
    return ok(check, "turns forward")
