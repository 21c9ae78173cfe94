"""Compares what the robot is told with what it senses, and stops it when a part has failed."""

import math
from typing import Any

from numpy.typing import NDArray

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import DEGREE, bearing_of, clamp, length, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Detection, Reading, Sighting

PATIENCE = 1.3
"""Seconds for which a wheel or the camera may contradict the commands."""
BLOCKED = "an obstacle has blocked its way for long"
SPINNING = "its wheels turn, and nothing that it senses changes"
STILL = Command(0.0, 0.0, 0.0)


class Supervisor:
    """One for a whole run. Each tick's command passes through `permit`, and what follows goes to `update`.

    Either raises a RobotError that names the failed part, but never for a robot that was told to stand.
    If `unattended`, being stuck and a low battery are left to the caller, in `stuck` and `battery.low`.
    `target` names the one object in view that may move by itself.
    Without `stalls`, a wheel that does not count is left to a tool that can tell why.
    """

    def __init__(
        self, profile: Profile, unattended: bool = False, target: str = "", stalls: bool = True
    ) -> None:
        self.battery = BatteryGauge(profile, unattended)
        self.headway = HeadwayCheck(profile, target)
        self._left, self._right = StallCheck(profile, "left"), StallCheck(profile, "right")
        self._left_speed, self._right_speed = SpeedCheck(profile), SpeedCheck(profile)
        self._ranges = RangeCheck(profile, target)
        self._scans = [ScanCheck(profile, name, target) for name in profile.sensors]
        self._camera = CameraCheck(profile)
        self._unattended = unattended
        self._encoders = profile.wheels.encoders
        self._stalls = stalls
        # The firmware's reflex may act a little before the loop's.
        wary = profile.safety.model_copy(update={"stop_distance": 1.25 * profile.reflex_distance})
        self._wary_profile = profile.model_copy(update={"safety": wary})
        self.clear()

    def begin(self) -> None:
        """The robot stands, and may have been moved since the last reading."""
        self._last: Reading | None = None
        self._last_sighting: Sighting | None = None
        self._wanted = STILL
        self._reflex = Reflex(self._wary_profile)
        self._left.begin()
        self._right.begin()
        self._left_speed.begin()
        self._right_speed.begin()
        self._ranges.begin()
        for check in self._scans:
            check.begin()
        self._camera.begin()

    def clear(self) -> None:
        """Forget that the robot was stuck."""
        self.stuck = ""
        self._stalled = False
        self.headway.clear()
        self.begin()

    def in_doubt(self) -> bool:
        """Whether a part seems to have failed, so that what is sensed now must teach nothing."""
        return (
            self._left.in_doubt()
            or self._right.in_doubt()
            or self._left_speed.in_doubt()
            or self._right_speed.in_doubt()
            or self._camera.in_doubt()
            or self.battery.in_doubt()
            or self._blind()
            or self._stalled
        )

    def needs_care(self) -> bool:
        """Whether an unattended robot must pause or work free."""
        return self._unattended and (self.battery.low or self.stuck != "")

    def permit(self, command: Command) -> Command:
        """The command, with its wheels at rest if they must not turn."""
        self._wanted = command
        if command.left == 0 and command.right == 0:
            return command
        self._ranges.raise_if_dead()
        for check in self._scans:
            check.raise_if_dead()
        if self.battery.low and not self._unattended:
            raise _stopped(
                f"its battery is low, at {self.battery.volts:.1f} V; charge it, or correct battery.volts, "
                "or set battery.pause_below = 0 if the board does not measure it"
            )
        if self._blind() or self.battery.low or self._stalled:
            return Command(0.0, 0.0, command.neck)
        return command

    def update(
        self,
        applied: Command | None,
        reading: Reading,
        sighting: Sighting | None = None,
        frame: NDArray[Any] | None = None,
    ) -> None:
        """`applied` is what the robot has been doing since the last reading, or None if it was stopped."""
        last, self._last = self._last, reading
        seconds = 0.0 if last is None else max(reading.time - last.time, 0.0)
        self.battery.update(reading.battery, seconds)
        self._ranges.update(reading, sighting, seconds)
        for check in self._scans:
            check.update(reading, sighting, seconds)
        if last is not None and seconds > 0:
            self._check_motion(STILL if applied is None else applied, last, reading, seconds)
        self._last_sighting = sighting
        if sighting is not None:
            self._camera.see(sighting, frame)
            if self._unattended and self.headway.is_spinning(reading, sighting):
                self.stuck = self.stuck or SPINNING
        self._wanted = STILL

    def _blind(self) -> bool:
        blind = self._ranges.blind
        for check in self._scans:
            blind |= check.blind
        return blind

    def _check_motion(self, applied: Command, last: Reading, reading: Reading, seconds: float) -> None:
        left, right = reading.left - last.left, reading.right - last.right
        driven = applied.left != 0 or applied.right != 0
        self._camera.move(max(abs(left), abs(right)) if driven else 0.0, seconds)
        if self._encoders:
            # The board obeys one of the two, by whether its own reflex acts.
            wary = self._reflex.apply(applied, last, self._last_sighting)
            self._left_speed.update(_greater(applied.left, wary.left), abs(left), seconds)
            self._right_speed.update(_greater(applied.right, wary.right), abs(right), seconds)
            if self._stalls:
                self._check_wheel(self._left, _lesser(applied.left, wary.left), left, seconds)
                self._check_wheel(self._right, _lesser(applied.right, wary.right), right, seconds)
        if self._unattended:
            allowed = self._reflex.apply(self._wanted, last, self._last_sighting)
            if self.headway.is_blocked(self._wanted, allowed, self._reflex.blocked, seconds):
                self.stuck = self.stuck or BLOCKED

    def _check_wheel(self, wheel: "StallCheck", asked: float, travel: float, seconds: float) -> None:
        if not wheel.has_stalled(asked, travel, seconds):
            return
        why = f"its {wheel.side} wheel is driven and does not turn, or that wheel's encoder is dead"
        if not self._unattended:
            raise _stopped(
                f"{why}; free the wheel, check the motor's power and the encoder's wires, "
                "or set wheels.encoders = false if there are none"
            )
        self._stalled, self.stuck = True, self.stuck or why


class StallCheck:
    """Follows an ideal wheel that is given the same commands, and notes how far the real one falls short."""

    def __init__(self, profile: Profile, side: str) -> None:
        self.side = side
        self._lag = profile.wheels.lag
        self._soon_reached = 0.5 * profile.safety.max_acceleration
        # Asked for less, a wheel may rightly stand still.
        self._slowest = 0.2 * _cruise_speed(profile)
        self._tick = 1 / profile.wheels.ticks_per_metre
        self._telling = _telling_travel(profile)
        self.begin()

    def begin(self) -> None:
        self._ideal_speed = 0.0
        self._acquit()

    def _acquit(self) -> None:
        self._expected = self._farthest = self._counted = 0.0
        self._asked_travel = self._driven_for = self._age = 0.0

    def in_doubt(self) -> bool:
        return self._driven_for > 0.08 and self._farthest > 3 * self._tick

    def has_stalled(self, asked: float, travel: float, seconds: float) -> bool:
        speed = clamp(_lesser(asked, self._ideal_speed), self._soon_reached)
        self._ideal_speed += (asked - self._ideal_speed) * seconds / (self._lag + seconds)
        if abs(speed) > self._slowest / 2:
            self._expected += speed * seconds
            self._farthest = max(self._farthest, abs(self._expected))
        if self._farthest == 0:
            return False
        driven = min(abs(asked), self._soon_reached) > self._slowest
        if driven:
            self._driven_for += seconds
            self._asked_travel += abs(asked) * seconds
        self._counted += travel
        self._age += seconds
        if abs(self._counted) > max(0.15 * self._farthest, 1.5 * self._tick):
            self._acquit()
        elif self._age > PATIENCE:
            if (
                self._driven_for > 0.3
                and self._asked_travel > self._telling
                and self._farthest > 4 * self._tick
            ):
                return True
            if not driven:
                self._acquit()
        return False


class SpeedCheck:
    """Adds up one wheel's travel that no recent command accounts for."""

    def __init__(self, profile: Profile) -> None:
        self._top_speed = profile.wheels.top_speed
        # A real wheel may gain speed sooner than its profile says, and lose it later.
        self._quickest, self._slowest = 0.7 * profile.wheels.lag, profile.wheels.lag + 0.3
        ticks_per_metre = profile.wheels.ticks_per_metre
        self._surge = profile.driver_settings.greatest_acceleration(ticks_per_metre, self._top_speed)
        self._two_ticks = 2 / ticks_per_metre
        if self._surge < math.inf:
            # A slow regulator overshoots any command by up to a half, so only speeds beyond that tell.
            self._limit = self._margin = 1.6 * profile.speed_limit
            self._forgiven, tolerance = 0.01, 0.035 * profile.speed_limit
        else:
            self._limit = 1.2 * profile.speed_limit + 0.03 * self._top_speed
            self._margin = 0.1 * self._top_speed
            self._forgiven, tolerance = 0.25, 0.1 * self._top_speed
        self._tolerance = max(tolerance, 3 / ticks_per_metre)
        self.begin()

    def begin(self) -> None:
        self._ideal_speed = self._recent = self._excess = self._waited = 0.0
        self._speed = self._surges = 0.0

    def in_doubt(self) -> bool:
        return self._excess > self._tolerance / 3 or self._surges > 0

    def update(self, asked: float, travel: float, seconds: float) -> None:
        self._ideal_speed += (asked - self._ideal_speed) * seconds / (self._quickest + seconds)
        self._recent = max(abs(self._ideal_speed), self._recent * self._slowest / (self._slowest + seconds))
        self._waited += seconds
        if travel == 0 and self._waited < 0.3:  # A coarse or seldom read encoder counts in bursts.
            return
        seconds, self._waited = self._waited, 0.0
        if asked == 0 and self._recent < 0.02 * self._top_speed:  # It may be pushed by hand.
            self._excess *= PATIENCE / (PATIENCE + seconds)
            return
        # A speed loop that makes up for lost ground runs ahead of its command.
        allowed = min(1.25 * self._recent + self._margin, self._limit)
        # One jump in a count is not yet a speed.
        speed = min(travel / seconds, 2 * self._top_speed)
        # Forgiven slowly, since a speed loop that fights such a bridge surges and brakes by turns.
        excess = (speed - allowed) * seconds
        self._excess = max(0.0, self._excess + (excess if excess > 0 else self._forgiven * excess))
        # It also surges by more than the regulator's power can have grown.
        surged = speed - self._speed > 1.5 * self._surge * seconds + self._two_ticks / seconds
        self._speed, self._surges = speed, max(0.0, self._surges + surged - 2 * seconds)
        if self._excess > self._tolerance or self._surges > 3:
            raise _stopped(
                f"a wheel ran at {speed:.2f} m/s when told {abs(asked):.2f}, so the motor bridge ignores "
                "its duty; take off its enable jumpers, and check its PWM wires and wheels.ticks_per_metre"
            )


class RangeCheck:
    """A powered IR sensor gives a few counts even in the open, and feels a robot that the camera sees."""

    def __init__(self, profile: Profile, target: str) -> None:
        self._angles = [DEGREE * angle for angle in profile.ir.angles_deg]
        self._floor = profile.ir.unplugged_below
        self._stop_distance = profile.safety.stop_distance
        # Both robots may move, and this one needs room to brake.
        self._closing_speed = 4 * profile.safety.max_speed
        self._target = target
        self._radius = profile.body.radius
        self._near = 0.55 * profile.ir.reach if self._floor and profile.driver_settings.has_ranges else 0.0
        # Nearer than this, a sound sensor's output falls again.
        self._too_near = self._radius + 2 * profile.ir.nearest
        self._half_beam = DEGREE * profile.ir.beam_deg / 2
        self._half_marker = profile.collar.diameter / 2
        self._focal = profile.camera.focal
        self._camera_delay = profile.camera.latency + 0.1
        self._silent_for = self._missed_for = 0.0
        self._suspect = 0
        self.begin()

    def begin(self) -> None:
        self.blind = False
        """Whether a failed sensor may by now be hiding an obstacle."""
        self._heard: tuple[float, ...] = (0.0,)

    def update(self, reading: Reading, sighting: Sighting | None, seconds: float) -> None:
        if self._any_silent(reading):
            self._silent_for += seconds
            room = min(self._heard) - self._stop_distance
            self.blind = room < self._closing_speed * self._silent_for
            return
        self._heard, self._silent_for = reading.ir, 0.0
        seen = None if sighting is None else sighting.objects.get(self._target)
        missed = seen is not None and self._misses(reading, seen)
        self._missed_for = self._missed_for + seconds if missed else 0.0
        self.blind = self._missed_for > self._camera_delay

    def raise_if_dead(self) -> None:
        if self._silent_for > 1.0 or self._missed_for > 1.0:
            sign = "gives no signal" if self._silent_for else "misses what the camera sees just before it"
            raise _stopped(
                f"its range sensor {self._suspect} (at {self._angles[self._suspect] / DEGREE:.0f} degrees) "
                f"{sign}; check the wires and the aim of the IR sensors, or set ir.unplugged_below = 0 "
                "to trust all ranges"
            )

    def _any_silent(self, reading: Reading) -> bool:
        for sensor in range(len(reading.ir)):
            distance = reading.ir[sensor]
            counts = reading.ir_counts[sensor] if reading.ir_counts else self._floor
            if math.isnan(distance) or counts < self._floor:
                self._suspect = sensor
                return True
        return False

    def _misses(self, reading: Reading, seen: Detection) -> bool:
        """Only what has a heading is sure to be a body. A ball, say, may pass under the beams."""
        gap = seen.distance - self._radius
        if seen.rotation is None or gap >= self._near or (gap < self._too_near and self._missed_for == 0):
            return False
        bearing = reading.neck + bearing_of(seen.x, self._focal)
        within = self._half_beam + self._half_marker / seen.distance
        missed = False
        for sensor in range(len(self._angles)):
            if abs(wrap(bearing - self._angles[sensor])) < within:
                if reading.ir[sensor] < 1.5 * gap:
                    return False
                missed, self._suspect = True, sensor
        return missed


class ScanCheck:
    """One of the profile's `sensors` keeps giving scans, and a single beam feels a robot that is in it."""

    def __init__(self, profile: Profile, name: str, target: str) -> None:
        sensor = profile.sensors[name]
        self._name, self._kind, self._target = name, sensor.kind, target
        self._max_age = profile.safety.max_age + 1 / sensor.rate
        self._x, self._y = sensor.place(profile.body.radius)
        self._angle, self._half_beam = DEGREE * sensor.angle_deg, DEGREE * sensor.beam_deg / 2
        self._radius, self._focal = profile.body.radius, profile.camera.focal
        # An unplugged sonar only hears no echo. A lidar knows when it has failed, and may look over a robot.
        self._near = min(0.3, 0.55 * sensor.reach) if sensor.rays == 1 and profile.ir.unplugged_below else 0.0
        self._too_near = self._radius + sensor.blind
        self._delay = profile.camera.latency + 0.1 + 1 / sensor.rate
        self._silent_for = self._missed_for = 0.0
        self.begin()

    def begin(self) -> None:
        self.blind = False
        """Whether it may be hiding an obstacle."""

    def update(self, reading: Reading, sighting: Sighting | None, seconds: float) -> None:
        scan = reading.scans.get(self._name)
        if scan is None or not scan.time >= reading.time - self._max_age or math.isnan(scan.nearest):
            self._silent_for += seconds
            self.blind = True
            return
        seen = None if sighting is None else sighting.objects.get(self._target)
        missed = seen is not None and self._misses(scan.ranges[0], seen, reading.neck)
        self._silent_for, self._missed_for = 0.0, self._missed_for + seconds if missed else 0.0
        self.blind = self._missed_for > self._delay

    def raise_if_dead(self) -> None:
        if self._silent_for > 1.0:
            raise _stopped(
                f"its {self._kind} sensors.{self._name} gives no signal; check its wires and its rate"
            )
        if self._missed_for > 1.0 + self._delay:
            raise _stopped(
                f"its {self._kind} sensors.{self._name} misses what the camera sees just before it; "
                "check its wires and its aim, or set ir.unplugged_below = 0 to trust all ranges"
            )

    def _misses(self, distance: float, seen: Detection, neck: float) -> bool:
        bearing = neck + bearing_of(seen.x, self._focal)
        ahead, aside = (
            seen.distance * math.cos(bearing) - self._x,
            seen.distance * math.sin(bearing) - self._y,
        )
        gap = length(ahead, aside) - self._radius
        if seen.rotation is None or gap >= self._near or (gap < self._too_near and self._missed_for == 0):
            return False
        in_beam = abs(wrap(math.atan2(aside, ahead) - self._angle)) < self._half_beam
        return in_beam and distance > 1.5 * (gap + self._radius)


class CameraCheck:
    """A live camera on a moving robot never gives the same picture for long."""

    def __init__(self, profile: Profile) -> None:
        self._telling = _telling_travel(profile)
        self.begin()

    def begin(self) -> None:
        self._picture: object = None
        self._exposed = float("-inf")
        self._repeated = False
        self._travel = self._age = 0.0

    def in_doubt(self) -> bool:
        return self._repeated and self._travel > 0

    def move(self, travel: float, seconds: float) -> None:
        self._travel += travel
        if self._travel > 0:
            self._age += seconds

    def see(self, sighting: Sighting, frame: NDArray[Any] | None) -> None:
        if sighting.time == self._exposed:
            return
        picture = sighting.picture if frame is None else frame[::8].tobytes()
        self._repeated = picture is not None and picture == self._picture
        self._picture, self._exposed = picture, sighting.time
        if not self._repeated:
            self._travel = self._age = 0.0
        elif self._age > PATIENCE and self._travel > self._telling:
            raise _stopped(
                "its camera is frozen, and gives the same picture while the wheels turn; "
                "plug the camera in again, and check that camera.source is the one on the robot"
            )


class BatteryGauge:
    """Tells a low battery from one that sags under load, and from a board that measures none."""

    def __init__(self, profile: Profile, unattended: bool) -> None:
        battery = profile.battery
        self.volts = float("nan")
        """Smoothed, and NaN until a battery has been sensed."""
        self.low = False
        self.resume_volts = battery.resume_above * battery.volts
        self._low_volts = battery.pause_below * battery.volts
        self._flat_volts = 0.9 * self._low_volts
        self._wired_volts = 0.2 * battery.volts
        self._unattended = unattended
        self._sensed_for = 0.0
        self._flat = False
        self._flat_for = 0.0

    def in_doubt(self) -> bool:
        return self.low or self._flat

    def update(self, volts: float, seconds: float) -> None:
        # One reading after a gap stands for no more than a moment.
        seconds = min(seconds, 0.2)
        if math.isnan(volts) or (math.isnan(self.volts) and volts < self._wired_volts):
            self._sensed_for, self._flat = 0.0, False
            return
        self._flat = volts < self._flat_volts
        self._flat_for = self._flat_for + seconds if self._flat else 0.0
        if math.isnan(self.volts):
            # A floating input wanders, so one plausible reading is not enough.
            self._sensed_for += seconds
            if self._sensed_for < 0.5:
                return
            self.volts = volts
        # A person who has changed the battery need not wait for the average.
        changed = self.low and not self._unattended and volts > self._low_volts
        if changed or self._flat_for > 1.0:
            self.volts, self.low = volts, False
        self.volts += (volts - self.volts) * seconds / 5.0
        self.low = self.volts < (self.resume_volts if self.low else self._low_volts)


class HeadwayCheck:
    """Notices that a sound robot is getting nowhere."""

    def __init__(self, profile: Profile, target: str) -> None:
        self._target = target
        self._slowest = 0.1 * profile.wheels.top_speed
        self._diagonal = math.sqrt(2) * profile.layout.side
        self._focal = profile.camera.focal
        self._sensors = profile.sensors
        self._senses = profile.senses & {"camera", "ranges"}
        self.clear()

    def clear(self) -> None:
        self.view_changes = 0
        self.backing = False
        """Whether it was last told to go backward."""
        self._blocked_for = 0.0
        self._anchor: tuple[Reading, dict[str, tuple[float, float]]] | None = None

    def is_blocked(self, wanted: Command, allowed: Command, blocked: bool, seconds: float) -> bool:
        if wanted.left + wanted.right != 0:
            self.backing = wanted.left + wanted.right < 0
        if blocked:
            self._blocked_for += min(seconds, 0.2)
        elif abs(allowed.left + allowed.right) > self._slowest:
            self._blocked_for = max(0.0, self._blocked_for - 4 * seconds)
        return self._blocked_for > 10.0

    def is_spinning(self, reading: Reading, sighting: Sighting) -> bool:
        if not self._senses:
            return False
        places = {
            name: (reading.neck + bearing_of(seen.x, self._focal), seen.distance)
            for name, seen in sighting.objects.items()
            if 0 < seen.x < 1
        }
        # What stands still is a better witness than what may move by itself.
        landmarks = {name: place for name, place in places.items() if name != self._target}
        if self._anchor is not None:
            then, were = self._anchor
            if (
                _same_ranges(then.ir, reading.ir)
                and _same_places(were, landmarks or places)
                and self._same_scans(then, reading)
            ):
                travel = max(abs(reading.left - then.left), abs(reading.right - then.right))
                return travel > (0.4 if landmarks else self._diagonal)
            self.view_changes += 1
        self._anchor = reading, landmarks or places
        return False

    def _same_scans(self, before: Reading, after: Reading) -> bool:
        """A few of a lidar's rays graze an edge, and flicker even when the robot stands."""
        for name in before.scans.keys() & after.scans.keys():
            sensor, changed = self._sensors[name], 0
            for one, other in zip(before.scans[name].ranges, after.scans[name].ranges, strict=True):
                changed += abs(one - other) > 0.03 + 6 * sensor.deviation(min(one, other))
            if changed > 0.1 * sensor.rays:
                return False
        return True


def _stopped(why: str) -> RobotError:
    return RobotError(f"the robot has stopped, because {why}")


def _cruise_speed(profile: Profile) -> float:
    return min(profile.wheels.cruise_speed, profile.speed_limit)


def _telling_travel(profile: Profile) -> float:
    """Enough for any sound encoder or camera to notice, and less than one primitive's."""
    return 0.2 * _cruise_speed(profile)


def _lesser(one: float, other: float) -> float:
    """The speed nearer to rest, or rest itself if they are opposed."""
    if one * other <= 0:
        return 0.0
    return one if abs(one) < abs(other) else other


def _greater(one: float, other: float) -> float:
    return one if abs(one) > abs(other) else other


def _same_ranges(before: tuple[float, ...], after: tuple[float, ...]) -> bool:
    """An IR sensor's noise grows with the range."""
    return not any(abs(a - b) > 0.01 + 0.5 * min(a, b) for a, b in zip(before, after, strict=True))


def _same_places(before: dict[str, tuple[float, float]], after: dict[str, tuple[float, float]]) -> bool:
    return before.keys() == after.keys() and all(
        abs(wrap(bearing - before[name][0])) < 0.1 and abs(distance - before[name][1]) < 0.03 + 0.1 * distance
        for name, (bearing, distance) in after.items()
    )
