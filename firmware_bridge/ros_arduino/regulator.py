"""ROSArduinoBridge's speed regulator, with its stock gains. Speeds are in ticks a frame."""

from dataclasses import dataclass

KP, KD, KO = 20, 12, 50
FULL_PWM = 255
IGNORED_ERROR = (KO - 1) // KP
"""Rounding toward zero leaves an error of this much uncorrected, so no slower target starts a wheel."""


def pwm_change(error: float, speed_change: float = 0) -> int:
    """What one frame adds to the PWM. So the PWM is a sum of past errors, and is slow to rise and to fall."""
    return int((KP * error - KD * speed_change) / KO)


@dataclass
class Regulator:
    """One wheel's."""

    count: int
    """The encoder's, at the last frame."""
    target: int = 0
    speed: int = 0
    pwm: int = 0

    def run_frame(self, count: int) -> None:
        speed = count - self.count
        pwm = self.pwm + pwm_change(self.target - speed, speed - self.speed)
        self.count, self.speed, self.pwm = count, speed, max(-FULL_PWM, min(pwm, FULL_PWM))
