"""Turns commands into targets for ROSArduinoBridge's regulator, for the real robot and for its twin.

That regulator adds up its errors. Left alone it drives on for centimetres after it is told to turn on the
spot, and takes a wheel whose encoder is lost to full power. Only a stop clears its sums, so the governor
says when to send one ahead of the targets.
"""

import math
from typing import NamedTuple

from firmware_bridge.ros_arduino.regulator import FULL_PWM, IGNORED_ERROR, pwm_change
from firmware_bridge.ros_arduino.wire import FRAME_SECONDS
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command

MAX_TARGET = 32767
BREAKAWAY = 0.4
"""Any sound wheel has begun to turn at the power for this share of its top speed."""
START_SECONDS = 0.12
"""After a stop, a wheel has at least this long to show that it turns."""
SETTLING_FRAMES = 30
OVERSPEED = 1.5
"""Of the speed limit. A wheel gets there only if noise on the link has changed its target."""
DITHER_METRES = 0.002
"""Less travel than this is not worth a stop, which would also interrupt a turn."""


class Targets(NamedTuple):
    left: int
    """Ticks a frame."""
    right: int
    stop_first: bool
    neck: float


class Governor:
    def __init__(self, profile: Profile) -> None:
        wheels = profile.wheels
        self.speed_step = 1 / (wheels.ticks_per_metre * FRAME_SECONDS)
        """One tick a frame, in metres a second."""
        self._limits = Limits(_capped(profile, self.speed_step))
        self._overspeed = OVERSPEED * profile.speed_limit / self.speed_step + IGNORED_ERROR
        self._dead_pwm = FULL_PWM * wheels.dead_band
        self._pwm_per_tick = (FULL_PWM - self._dead_pwm) * self.speed_step / wheels.top_speed
        self._breakaway_pwm = self._dead_pwm + BREAKAWAY * (FULL_PWM - self._dead_pwm)
        self._counts, self._counted_at = (0, 0), -math.inf
        self.stop()

    def stop(self) -> None:
        """Note that the regulator has been stopped."""
        self._restart()
        self._stalled = [False, False]
        """Whether each wheel has had all the power that it needs, and has not turned since."""

    def _restart(self) -> None:
        self._targets = 0, 0
        self._pwm, self._speeds = [0.0, 0.0], [0.0, 0.0]
        self._wound_up = False
        self._travel = 0.0
        self._started_at = self._commanded_at = math.inf

    def observe(self, counts: tuple[int, int], time: float) -> None:
        """Reckon each wheel's PWM, which the firmware does not report, from its encoder's counts."""
        frames = (time - self._counted_at) / FRAME_SECONDS
        if frames < 0.9:
            return
        driven_frames = min(frames, (time - self._started_at) / FRAME_SECONDS)
        if driven_frames > 0:
            for side in 0, 1:
                speed = (counts[side] - self._counts[side]) / frames
                self._reckon(side, speed, driven_frames, starting=time - self._started_at <= START_SECONDS)
        self._counts, self._counted_at = counts, time

    def apply(self, command: Command, now: float) -> Targets:
        limited = self._limits.apply(command)
        left, right = self._target(limited.left), self._target(limited.right)
        self._travel += sum(self._targets) / 2 * self.speed_step * max(0.0, now - self._commanded_at)
        travel_ends = abs(self._travel) > DITHER_METRES and (left + right) * self._travel <= 0
        stop_first = travel_ends or self._wound_up or not (left or right)
        if stop_first:
            self._restart()
        self._targets, self._commanded_at = (left, right), now
        if left or right:
            self._started_at = min(self._started_at, now)
        return Targets(left, right, stop_first, limited.neck)

    def applied(self, left: int, right: int, neck: float) -> Command:
        """What these targets do now. A wheel that has yet to start has only the speed of its power so far."""
        return Command(self._applied(0, left), self._applied(1, right), neck)

    def start_seconds(self, speed: float) -> float:
        """The longest that a sound wheel takes to start from rest, when it is asked for `speed`."""
        target = self._target(self._limits.apply(Command(speed, 0.0, 0.0)).left)
        return FRAME_SECONDS * self._breakaway_pwm / pwm_change(abs(target))

    def _reckon(self, side: int, speed: float, frames: float, starting: bool) -> None:
        error, gained = self._targets[side] - speed, speed - self._speeds[side]
        pwm = clamp(self._pwm[side] + frames * pwm_change(error, gained / frames), FULL_PWM)
        if abs(speed) > IGNORED_ERROR and speed * pwm > 0:
            self._stalled[side] = False
            self._wound_up |= abs(speed) > self._overspeed
            # A wheel that has settled shows how much power it has, so the reckoning cannot drift.
            if abs(error) <= IGNORED_ERROR:
                shown = math.copysign(self._dead_pwm, speed) + speed * self._pwm_per_tick
                pwm += (shown - pwm) * frames / (frames + SETTLING_FRAMES)
        # One that is being reversed also rolls against its power, but it is slowing.
        elif abs(pwm) > self._breakaway_pwm and gained * math.copysign(1, pwm) <= 1 and not starting:
            self._wound_up = self._stalled[side] = True
        self._pwm[side], self._speeds[side] = pwm, speed

    def _applied(self, side: int, target: int) -> float:
        way = math.copysign(1, target)
        if self._stalled[side] or way * self._speeds[side] > IGNORED_ERROR:
            return target * self.speed_step
        powered = (way * self._pwm[side] - self._dead_pwm) / self._pwm_per_tick
        return way * max(0.0, min(powered, abs(target))) * self.speed_step

    def _target(self, speed: float) -> int:
        target = round(speed / self.speed_step)
        return target if abs(target) > IGNORED_ERROR else 0


def _capped(profile: Profile, speed_step: float) -> Profile:
    """The profile with a speed limit that is a whole number of steps, so that rounding never exceeds it."""
    cap = profile.speed_limit
    steps = math.floor(cap / speed_step)
    if not IGNORED_ERROR < steps <= MAX_TARGET:
        raise ValueError(
            f"{cap:g} m/s is {cap / speed_step:.3g} encoder ticks a frame, and ROSArduinoBridge follows "
            f"{IGNORED_ERROR + 1} to {MAX_TARGET}: check wheels.ticks_per_metre and ros.max_speed"
        )
    safety = profile.safety.model_copy(update={"max_speed": steps * speed_step})
    return profile.model_copy(update={"safety": safety})
