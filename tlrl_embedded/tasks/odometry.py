"""A robot's own idea of where it is, from its encoders. The origin is where it started."""

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose, Trail
from tlrl_embedded.model.values import Reading


class Odometry:
    def __init__(self, profile: Profile) -> None:
        self.pose = Pose(0.0, 0.0, 0.0, 0.0)
        self.trail = Trail()
        self._track = profile.wheels.track
        self._last: Reading | None = None

    def update(self, reading: Reading) -> None:
        if self._last is not None:
            left, right = reading.left - self._last.left, reading.right - self._last.right
            self.pose.advance((left + right) / 2, (right - left) / self._track)
        self.pose.neck = reading.neck
        self.trail.record(reading.time, self.pose)
        self._last = reading
