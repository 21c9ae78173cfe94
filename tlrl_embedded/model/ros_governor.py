"""Turns commands into targets for ROSArduinoBridge's regulator, for the real robot and for its twin.

That regulator adds up its errors. Left alone it drives on for centimetres after it is told to turn on the
spot, and takes a wheel whose encoder is lost to full power. Only a stop clears its sums, so the governor
says when to send one ahead of the targets.
"""

import math
from typing import NamedTuple

from firmware_bridge.ros_arduino.regulator import FULL_PWM, IGNORED_ERROR, pwm_change
from firmware_bridge.ros_arduino.wire import FRAME_SECONDS
from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command

MAX_TARGET = 32767
BREAKAWAY = 0.4
"""Any sound wheel has begun to turn at the power for this share of its top speed."""
START_SECONDS = 0.12
"""After a stop, a wheel has at least this long to show that it turns."""
DITHER_METRES = 0.002
"""Less travel than this is not worth a stop, which would also interrupt a turn."""


class Targets(NamedTuple):
    left: int
    """Ticks a frame."""
    right: int
    stop_first: bool
    applied: Command


class Governor:
    def __init__(self, profile: Profile) -> None:
        wheels = profile.wheels
        self.speed_step = 1 / (wheels.ticks_per_metre * FRAME_SECONDS)
        """One tick a frame, in metres a second."""
        self._limits = Limits(_capped(profile, self.speed_step))
        self._dead_pwm = FULL_PWM * wheels.dead_band
        self._pwm_per_tick = (FULL_PWM - self._dead_pwm) * self.speed_step / wheels.top_speed
        self._breakaway_pwm = self._dead_pwm + BREAKAWAY * (FULL_PWM - self._dead_pwm)
        self._counts, self._counted_at = (0, 0), -math.inf
        self.stop()

    def stop(self) -> None:
        """Note that the regulator has been stopped."""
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
        for side in (0, 1) if driven_frames > 0 else ():
            speed = (counts[side] - self._counts[side]) / frames
            pwm = self._pwm[side] + driven_frames * pwm_change(self._targets[side] - speed)
            if abs(speed) > IGNORED_ERROR and speed * pwm > 0:
                # A wheel that follows its power shows how much it has, so the reckoning cannot drift.
                pwm = math.copysign(self._dead_pwm, speed) + speed * self._pwm_per_tick
            elif abs(pwm) > self._breakaway_pwm and time - self._started_at > START_SECONDS:
                # One that is being reversed still rolls against its power, but it is slowing.
                self._wound_up |= (speed - self._speeds[side]) * math.copysign(1, pwm) <= 1
            self._pwm[side], self._speeds[side] = pwm, speed
        self._counts, self._counted_at = counts, time

    def apply(self, command: Command, now: float) -> Targets:
        limited = self._limits.apply(command)
        left, right = self._target(limited.left), self._target(limited.right)
        self._travel += sum(self._targets) / 2 * self.speed_step * max(0.0, now - self._commanded_at)
        travel_ends = abs(self._travel) > DITHER_METRES and (left + right) * self._travel <= 0
        stop_first = travel_ends or self._wound_up or not (left or right)
        if stop_first:
            self.stop()
        self._targets, self._commanded_at = (left, right), now
        if left or right:
            self._started_at = min(self._started_at, now)
        applied = Command(left * self.speed_step, right * self.speed_step, limited.neck)
        return Targets(left, right, stop_first, applied)

    def start_seconds(self, speed: float) -> float:
        """The longest that a sound wheel takes to start from rest, when it is asked for `speed`."""
        target = self._target(self._limits.apply(Command(speed, 0.0, 0.0)).left)
        return FRAME_SECONDS * self._breakaway_pwm / pwm_change(abs(target))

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
