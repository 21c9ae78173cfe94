"""An emulated board on a test stand: two motors with encoders, and no world."""

import math
from collections.abc import Sequence

from firmware_bridge.emulators import EmulatedBoard
from firmware_bridge.messages import DUTY_FULL, Config


class Stand:
    """The motors start as `config` describes them. Waiting moves them and the board, in virtual time."""

    def __init__(self, pins: EmulatedBoard, config: Config) -> None:
        self.pins = pins
        self.analog: Sequence[int] = ()
        self.battery = 0
        self.top_speed = config.top_speed
        self.dead_band = config.dead_band / DUTY_FULL
        self.lag = config.lag_ms / 1000
        self.step_us = 1000
        self._signs = (
            1 if config.left_motor_reversed == config.left_encoder_reversed else -1,
            1 if config.right_motor_reversed == config.right_encoder_reversed else -1,
        )
        self.speeds = [0.0, 0.0]
        self.ticks = [0.0, 0.0]
        self._now_us = 0

    def now(self) -> float:
        return self._now_us / 1e6

    def wait_until(self, deadline: float) -> None:
        while (step := min(self.step_us, round(deadline * 1e6) - self._now_us)) > 0:
            left, right = map(math.floor, self.ticks)
            self.pins.set_inputs(left, right, self.analog, self.battery)
            self.pins.advance(step)
            self._now_us += step
            for side, duty in enumerate(self.pins.duty):
                self._turn(side, duty * self._signs[side], step / 1e6)

    def _turn(self, side: int, duty: float, seconds: float) -> None:
        dead_band, lag = self.dead_band, self.lag
        steady = math.copysign(self.top_speed * max(0, abs(duty) - dead_band) / (1 - dead_band), duty)
        change = (steady - self.speeds[side]) * (-math.expm1(-seconds / lag) if lag else 1)
        self.ticks[side] += steady * seconds - change * lag
        self.speeds[side] += change
