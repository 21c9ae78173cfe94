"""Checks that move the robot a little, and ask the camera which way it really turned."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Robot
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.runs.doctor.finding import Finding, failed, ok, skipped, warning
from tlrl_embedded.runs.workshop import Workshop
from tlrl_embedded.vision.detector import Detector

CHECKS = "neck", "latency", "left wheel", "right wheel"
GLANCE = math.radians(10)
NUDGE_SPEED, NUDGE_METRES = 0.05, 0.0125
# Long enough for the slowest camera that a profile allows to show the robot at rest.
SETTLE_SECONDS = 0.8
# Of the motion that was asked for, less than the first share is none, and the second is the error allowed.
STILL, TOLERANCE = 0.25, 0.3
REST = Command(0.0, 0.0, 0.0)


class _Moment(NamedTuple):
    reading: Reading
    exposed: float
    bearings: dict[str, float]


class _Mover:
    """Without `sees` it never waits for the camera."""

    def __init__(self, profile: Profile, workshop: Workshop, robot: Robot, sees: bool) -> None:
        self._camera, self._workshop, self._robot = profile.camera, workshop, robot
        self._max_age = profile.safety.max_age
        self._detector = Detector(profile) if sees else None

    def hold(self, command: Command, seconds: float = SETTLE_SECONDS) -> list[_Moment]:
        clock, moments = self._workshop.clock, []
        end = clock.now() + seconds
        while clock.now() < end:
            self._robot.send(command)
            exposed, bearings = self._look()
            moments.append(_Moment(self._robot.read(), exposed, bearings))
            if clock.now() - moments[-1].reading.time > self._max_age:
                raise RobotError("the board fell silent during the move, as it does when it browns out")
        return moments

    def _look(self) -> tuple[float, dict[str, float]]:
        if self._detector is None:
            self._workshop.clock.wait_until(self._workshop.clock.now() + 1 / self._camera.rate)
            return math.nan, {}
        frame, arrival = self._workshop.frame()
        sighting = self._detector.detect(frame, arrival - self._camera.latency)
        focal = self._camera.focal
        return sighting.time, {name: bearing_of(seen.x, focal) for name, seen in sighting.objects.items()}


def check_motion(profile: Profile, workshop: Workshop, sees: bool, may_drive: bool) -> Iterator[Finding]:
    findings: list[Finding] = []
    try:
        # Nothing is yielded in here: while a caller dawdled, the board would time out.
        with workshop.robot(profile) as robot:
            mover = _Mover(profile, workshop, robot, sees)
            findings += _neck(mover, profile)
            for side in ("left", "right") if may_drive else ():
                findings.append(_wheel(mover, profile, side))
    except (OSError, RobotError) as error:
        fix = "Check the cables, and give the motors and the servo a supply apart from the board's."
        findings.append(failed(CHECKS[min(len(findings), len(CHECKS) - 1)], str(error), fix))
    yield from findings
    why = "an earlier move failed" if may_drive else "needs a sound battery and clear IR sensors"
    yield from skipped(why, *CHECKS[len(findings) :])


def _turn(before: _Moment, after: _Moment) -> float:
    """How far the camera turned to the left, or NaN if no marker was in both frames."""
    turns = [before.bearings[name] - after.bearings[name] for name in before.bearings.keys() & after.bearings]
    return float(np.mean(turns)) if turns else math.nan


def _neck(mover: _Mover, profile: Profile) -> list[Finding]:
    glance = min(GLANCE, math.radians(profile.neck.range_deg))
    if glance == 0:
        return skipped("the neck is fixed", "neck", "latency")
    before = mover.hold(REST)[-1]
    # Toward the markers, so that they stay in view.
    glance = math.copysign(glance, sum(before.bearings.values()))
    moments = [before, *mover.hold(Command(0.0, 0.0, glance))] if before.bearings else [before]
    mover.hold(REST, 0.3)
    share = _turn(before, moments[-1]) / glance
    if math.isnan(share):
        return skipped("needs a marker near the middle of the picture", "neck", "latency")
    detail = f"turned {math.degrees(share * abs(glance)):.1f} degrees for {math.degrees(abs(glance)):.0f}"
    if abs(share - 1) <= TOLERANCE:
        return [ok("neck", detail), _latency(moments, profile)]
    if abs(share) < STILL:
        neck = failed("neck", "does not turn", "Check the servo's signal wire and its supply.")
    elif share < 0:
        neck = failed("neck", "turns the wrong way", f"Set neck.us_per_deg = {-profile.neck.us_per_deg:g}.")
    else:
        neck = failed("neck", detail, "Run `tlrl-calibrate neck`.")
    return [neck, *skipped("needs a working neck", "latency")]


def _latency(moments: list[_Moment], profile: Profile) -> Finding:
    """The picture should be half way through a turn when the neck is."""
    seen = [(moment.exposed, _turn(moments[0], moment)) for moment in moments]
    felt = [(moment.reading.time, moment.reading.neck - moments[0].reading.neck) for moment in moments]
    error, believed = _half_way(seen) - _half_way(felt), profile.camera.latency
    detail = f"about {1000 * (believed + error):.0f} ms, where camera.latency is {1000 * believed:.0f} ms"
    if abs(error) > 1.5 / profile.camera.rate:
        return failed("latency", detail, "Run `tlrl-calibrate neck`.")
    return ok("latency", detail)


def _half_way(course: list[tuple[float, float]]) -> float:
    times, angles = np.array([point for point in course if not math.isnan(point[1])]).T
    return float(np.interp(0.5, np.maximum.accumulate(angles / angles[-1]), times))


def _wheel(mover: _Mover, profile: Profile, side: str) -> Finding:
    def nudge(speed: float) -> None:
        mover.hold(
            Command(speed * (side == "left"), speed * (side == "right"), 0.0), NUDGE_METRES / NUDGE_SPEED
        )

    before = mover.hold(REST)[-1]
    nudge(NUDGE_SPEED)
    after = mover.hold(REST)[-1]
    nudge(-NUDGE_SPEED)
    mover.hold(REST, 0.2)
    counted = getattr(after.reading, side) - getattr(before.reading, side)
    rolled = _turn(before, after) * profile.wheels.track * (1 if side == "right" else -1)
    return _judge_wheel(profile, side, _direction(rolled), _direction(counted))


def _direction(metres: float) -> int:
    return (metres > STILL * NUDGE_METRES) - (metres < -STILL * NUDGE_METRES)


def _judge_wheel(profile: Profile, side: str, rolled: int, counted: int) -> Finding:
    """Driven forward, it `rolled` as the camera saw and `counted` as its encoder did: 1, -1, or 0 for not."""
    check, wheel = f"{side} wheel", getattr(profile.wheels, side)

    def flipped(key: str) -> str:
        return f"wheels.{side}.{key} = {str(not getattr(wheel, key)).lower()}"

    on_the_floor = "Stand the robot on the floor, facing a marker, and try again."
    if not rolled and not counted:
        return failed(check, "does not turn", "Check the motor's wires and supply, and wheels.dead_band.")
    if not rolled and counted < 0:
        return failed(
            check, "its motor or its encoder is reversed; the camera cannot say which", on_the_floor
        )
    if not rolled:
        return warning(check, "counts forward, but the camera did not see the robot turn", on_the_floor)
    faults = {}
    if rolled < 0:
        faults["its motor is reversed"] = f"Set {flipped('motor_reversed')}."
    if profile.wheels.encoders and not counted:
        faults["its encoder counts nothing"] = "Check the encoder's wires, or set wheels.encoders = false."
    elif profile.wheels.encoders and counted != rolled:
        faults["its encoder is reversed"] = f"Set {flipped('encoder_reversed')}."
    if faults:
        return failed(check, " and ".join(faults), " ".join(faults.values()))
    return ok(check, "turns forward")
