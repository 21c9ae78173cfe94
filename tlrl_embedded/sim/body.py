"""One differential-drive robot's mechanics."""

import math
from collections.abc import Callable, Iterable

from tlrl_embedded.model.geometry import DEGREE, clamp
from tlrl_embedded.model.noise import Noise
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose, Trail


class Wheel:
    """A geared motor. `duty` is its share of full power, and `travel` what its encoder sees."""

    def __init__(self, profile: Profile, noise: Noise) -> None:
        self.duty = 0.0
        self.speed = 0.0
        self.travel = 0.0
        self.jammed = self.encoder_dead = self.always_full_power = False
        self._top_speed = profile.wheels.top_speed
        self._dead_band = profile.wheels.dead_band
        self._lag = profile.wheels.lag
        self._slip = profile.wheels.slip
        self._noise = noise

    def aim_for(self, speed: float) -> None:
        """Set the duty that settles at `speed`, as a board's speed loop would."""
        power = self._dead_band + (1 - self._dead_band) * abs(speed) / self._top_speed
        self.duty = 0.0 if speed == 0 else math.copysign(power, speed)

    def roll(self, seconds: float) -> float:
        """Turn for a while, and return the distance covered on the floor."""
        power = max(0.0, min(abs(self.duty), 1.0) - self._dead_band) / (1 - self._dead_band)
        if self.always_full_power and self.duty != 0:
            power = 1.0
        if self.jammed:
            power = self.speed = 0.0
        settled = math.copysign(power * self._top_speed, self.duty)
        change = (settled - self.speed) * (1 - math.exp(-seconds / self._lag))
        turned = settled * seconds - change * self._lag
        self.speed += change
        if not self.encoder_dead:
            self.travel += turned
        # Scaled so that the drift per metre does not depend on the step.
        scatter = self._noise.normal(self._slip * math.sqrt(0.03 / seconds))
        return turned * (1 - self._slip + scatter)


class Body:
    """An upright cylinder on two wheels. Those of a pushable thing never turn."""

    def __init__(self, profile: Profile, noise: Noise, pose: Pose, radius: float, height: float) -> None:
        self.pose, self.radius, self.height = pose, radius, height
        self.trail = Trail()
        self.left = Wheel(profile, noise)
        self.right = Wheel(profile, noise)
        self.neck_target = pose.neck
        self.lifted = self.ranges_unplugged = self.camera_frozen = False
        self.charge = 1.0
        """The battery's voltage, as a share of the nominal."""
        self.steps: Callable[[float], Iterable[float]] | None = None
        """Cuts a move into steps, for a regulator that changes the wheels' power between them."""
        self._track = profile.wheels.track
        self._neck_range = DEGREE * profile.neck.range_deg
        self._neck_speed = DEGREE * profile.neck.speed_deg

    def move(self, seconds: float) -> None:
        if self.steps is None:
            self._step(seconds)
        else:
            for step in self.steps(seconds):
                self._step(step)

    def _step(self, seconds: float) -> None:
        left, right = self.left.roll(seconds), self.right.roll(seconds)
        if not self.lifted:
            self.pose.advance((left + right) / 2, (right - left) / self._track)
        wanted = clamp(self.neck_target, self._neck_range) - self.pose.neck
        self.pose.neck += clamp(wanted, self._neck_speed * seconds)
