"""The IR stop reflex, which stands between every task and the motors."""

import math

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading


class Reflex:
    def __init__(self, profile: Profile) -> None:
        self._stop_distance = profile.safety.stop_distance
        # 1 for a sensor that guards the way ahead, -1 for the way back, 0 for one that looks sideways.
        self._guards = [(abs(angle) < 90) - (abs(angle) > 90) for angle in profile.ir.angles_deg]

    def apply(self, command: Command, reading: Reading) -> Command:
        """Drop any travel toward a near obstacle. A round robot may still turn on the spot, or leave."""
        forward = (command.left + command.right) / 2
        for sensor in range(len(self._guards)):
            distance, guard = reading.ir[sensor], self._guards[sensor]
            if forward * guard > 0 and (distance < self._stop_distance or math.isnan(distance)):
                turn = (command.right - command.left) / 2
                return Command(-turn, turn, command.neck)
        return command
