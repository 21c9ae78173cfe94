"""Checks that move the robot a little, and ask the camera which way it really turned."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from firmware_bridge.ros_arduino.wire import SERVOS_TAKE_PWM
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import bearing_of
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Robot
from tlrl_embedded.model.ros_governor import Governor
from tlrl_embedded.model.values import Command, Reading
from tlrl_embedded.runs.doctor.finding import Finding, failed, ok, skipped, warning
from tlrl_embedded.runs.workshop import Workshop
from tlrl_embedded.vision.detector import Detector

CHECKS = "neck", "latency", "left wheel", "right wheel"
GLANCE = math.radians(10)
NUDGE_SPEED, NUDGE_METRES = 0.05, 0.0125
NUDGE_TICKS = 8
"""A frame. ROSArduinoBridge takes seconds to start a wheel that is asked for fewer."""
# Long enough for the slowest camera that a profile allows to show the robot at rest.
SETTLE_SECONDS = 0.8
COAST_SECONDS = 0.2
# Of the motion that was asked for, less than the first share is none, and the second is the error allowed.
STILL, TOLERANCE = 0.25, 0.3
REST = Command(0.0, 0.0, 0.0)


class _Moment(NamedTuple):
    reading: Reading
    exposed: float
    bearings: dict[str, float]
    distances: dict[str, float]


class _Mover:
    """Without `sees` it never waits for the camera."""

    def __init__(self, profile: Profile, workshop: Workshop, robot: Robot, sees: bool) -> None:
        self._camera, self._workshop, self._robot = profile.camera, workshop, robot
        self._max_age = profile.safety.max_age
        self._detector = Detector(profile) if sees else None
        self._supervisor = Supervisor(profile, stalls=False)

    def hold(
        self,
        command: Command,
        seconds: float = SETTLE_SECONDS,
        until: Callable[[_Moment], bool] | None = None,
    ) -> list[_Moment]:
        clock = self._workshop.clock
        moments: list[_Moment] = []
        end = clock.now() + seconds
        while clock.now() < end and not (until and moments and until(moments[-1])):
            applied = self._robot.send(self._supervisor.permit(command))
            seen = self._look()
            moments.append(_Moment(self._robot.read(), *seen))
            if clock.now() - moments[-1].reading.time > self._max_age:
                raise RobotError("the board fell silent during the move, as it does when it browns out")
            self._supervisor.update(applied, moments[-1].reading)
        return moments

    def rest(self) -> _Moment:
        return self.hold(REST, SETTLE_SECONDS if self._detector else COAST_SECONDS)[-1]

    def _look(self) -> tuple[float, dict[str, float], dict[str, float]]:
        if self._detector is None:
            self._workshop.clock.wait_until(self._workshop.clock.now() + 1 / self._camera.rate)
            return math.nan, {}, {}
        frame, arrival = self._workshop.frame()
        sighting = self._detector.detect(frame, arrival - self._camera.latency)
        focal, objects = self._camera.focal, sighting.objects.items()
        bearings = {name: bearing_of(seen.x, focal) for name, seen in objects}
        return sighting.time, bearings, {name: seen.distance for name, seen in objects}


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
    before = mover.rest()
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


class _Travel(NamedTuple):
    """A wheel's, in metres forward."""

    rolled: float
    """As the camera saw it, or NaN."""
    counted: float
    other_counted: float
    """By the other wheel's encoder."""


def _wheel(mover: _Mover, profile: Profile, side: str) -> Finding:
    speed, seconds = _nudge(profile)

    def travel(start: _Moment, end: _Moment) -> _Travel:
        rolled = _turn(start, end) * profile.wheels.track * (1 if side == "right" else -1)
        left, right = end.reading.left - start.reading.left, end.reading.right - start.reading.right
        return _Travel(rolled, left, right) if side == "left" else _Travel(rolled, right, left)

    def nudge(start: _Moment, speed: float) -> _Moment:
        command = Command(speed * (side == "left"), speed * (side == "right"), 0.0)
        mover.hold(command, seconds, lambda now: any(abs(far) >= NUDGE_METRES for far in travel(start, now)))
        return mover.rest()

    before = mover.rest()
    after = nudge(before, speed)
    back = nudge(after, -speed)
    rolled, counted, other_counted = map(_direction, travel(before, after))
    if other_counted and not counted:
        plugs = {1: "encoders'", 0: "motors' or the encoders'", -1: "motors'"}[rolled]
        return failed(
            f"{side} wheel", "the other wheel's encoder counts", f"Swap the {plugs} left and right plugs."
        )
    # The other wheel rolling forward turns the robot just as this one would in rolling backward.
    if rolled < 0 < counted and _advances(mover, profile):
        return failed(
            f"{side} wheel",
            "the other wheel turns",
            "Swap the left and right plugs of the motors and of any encoders.",
        )
    if not rolled and not counted and any(map(_direction, travel(after, back))):
        fix = "Check the wires to the motor driver's direction pins."
        if _runs_ros(profile):
            fix += f" If the firmware has servos, see docs/ros-arduino-bridge.md: {SERVOS_TAKE_PWM}."
        return failed(f"{side} wheel", "turns only when it is driven backward", fix)
    return _judge_wheel(profile, side, rolled, counted)


def _advances(mover: _Mover, profile: Profile) -> bool:
    """Whether the markers come nearer when both wheels are driven forward. The robot then goes back."""
    speed, seconds = _nudge(profile)
    stands = [mover.rest()]
    for velocity in speed, -speed:
        mover.hold(
            Command(velocity, velocity, 0.0),
            seconds + NUDGE_METRES / speed,
            _has_counted(stands[-1], 2 * NUDGE_METRES),
        )
        stands.append(mover.rest())
    before, after = stands[0].distances, stands[1].distances
    nearer = [before[name] - after[name] for name in before.keys() & after.keys()]
    return bool(nearer) and float(np.mean(nearer)) > NUDGE_METRES


def _has_counted(start: _Moment, metres: float) -> Callable[[_Moment], bool]:
    return lambda now: (
        max(abs(now.reading.left - start.reading.left), abs(now.reading.right - start.reading.right))
        >= metres
    )


def _runs_ros(profile: Profile) -> bool:
    return profile.board.protocol == "ros_arduino_bridge" and not profile.board.robot


def _nudge(profile: Profile) -> tuple[float, float]:
    """The speed of a nudge, and the longest that a sound wheel takes over one."""
    speed, start_seconds = min(NUDGE_SPEED, profile.speed_limit), 0.0
    if _runs_ros(profile):
        governor = Governor(profile)
        speed = min(max(speed, NUDGE_TICKS * governor.speed_step), profile.speed_limit)
        start_seconds = governor.start_seconds(speed)
    return speed, start_seconds + NUDGE_METRES / speed


def _direction(metres: float) -> int:
    return (metres > STILL * NUDGE_METRES) - (metres < -STILL * NUDGE_METRES)


def _judge_wheel(profile: Profile, side: str, rolled: int, counted: int) -> Finding:
    """Driven forward, it `rolled` as the camera saw and `counted` as its encoder did: 1, -1, or 0 for not."""
    check, wheel = f"{side} wheel", getattr(profile.wheels, side)

    def reverse(part: str) -> str:
        if _runs_ros(profile):
            return f"Swap the {part}'s two {'signal ' * (part == 'encoder')}wires."
        key = f"{part}_reversed"
        return f"Set wheels.{side}.{key} = {str(not getattr(wheel, key)).lower()}."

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
        faults["its motor is reversed"] = reverse("motor")
    if profile.wheels.encoders and not counted:
        without = "" if _runs_ros(profile) else ", or set wheels.encoders = false"
        faults["its encoder counts nothing"] = f"Check the encoder's wires{without}."
    elif profile.wheels.encoders and counted != rolled:
        faults["its encoder is reversed"] = reverse("encoder")
    if faults:
        return failed(check, " and ".join(faults), " ".join(faults.values()))
    return ok(check, "turns forward")
