"""What a robot will agree to do."""

import math

from tlrl_embedded.model.geometry import DEGREE, clamp
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command


class Limits:
    def __init__(self, profile: Profile) -> None:
        self._speed = profile.speed_limit
        self._neck = DEGREE * profile.neck.range_deg

    def apply(self, command: Command) -> Command:
        """Both wheels slow by the same factor, so the path keeps its shape."""
        if not math.isfinite(command.left + command.right + command.neck):
            raise ValueError(f"a command must be finite, not {command}")
        fastest = max(abs(command.left), abs(command.right))
        if fastest <= self._speed and abs(command.neck) <= self._neck:
            return command
        scale = self._speed / max(fastest, self._speed)
        return Command(command.left * scale, command.right * scale, clamp(command.neck, self._neck))
