"""Simulated wheels that are driven as ROSArduinoBridge and its driver would drive them."""

import math
from collections.abc import Iterator

from firmware_bridge.ros_arduino.regulator import FULL_PWM, Regulator
from firmware_bridge.ros_arduino.wire import FRAME_SECONDS
from tlrl_embedded.control.ros_governor import Governor
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.sim.body import Body


class RosDrive:
    def __init__(self, profile: Profile, body: Body) -> None:
        self._wheels = body.left, body.right
        self._ticks_per_metre = profile.wheels.ticks_per_metre
        self._governor = Governor(profile)
        self._regulators = [Regulator(count) for count in self._counts()]
        self._time, self._frame_at = 0.0, FRAME_SECONDS
        body.steps = self._steps

    def send(self, command: Command) -> Command:
        self._governor.observe(self._counts(), self._time)
        targets = self._governor.apply(command, self._time)
        if targets.stop_first:
            self._regulators = [Regulator(count) for count in self._counts()]
            self._wheels[0].duty = self._wheels[1].duty = 0.0
        self._regulators[0].target, self._regulators[1].target = targets.left, targets.right
        return self._governor.applied(targets.left, targets.right, targets.neck)

    def _steps(self, seconds: float) -> Iterator[float]:
        """Cut a while at the regulator's frames. The wheels roll through each piece in turn."""
        end = self._time + seconds
        while self._time < end:
            until = min(end, self._frame_at)
            yield until - self._time
            self._time = until
            if until == self._frame_at:
                self._frame_at += FRAME_SECONDS
                self._run_frame()

    def _run_frame(self) -> None:
        moving = any(regulator.target for regulator in self._regulators)
        for wheel, regulator, count in zip(self._wheels, self._regulators, self._counts(), strict=True):
            if moving:
                regulator.run_frame(count)
                wheel.duty = regulator.pwm / FULL_PWM
            regulator.count = count

    def _counts(self) -> tuple[int, int]:
        left, right = (math.floor(wheel.travel * self._ticks_per_metre) for wheel in self._wheels)
        return left, right
