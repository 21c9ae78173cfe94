"""A simulated robot and eye, as they seem to a controller whose profile is slightly wrong."""

from tlrl_embedded.model.limits import Limits
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.robot import SimRobot
from tlrl_embedded.sim.variation import Variation
from tlrl_embedded.sim.world import World


class TwinRobot:
    def __init__(self, world: World, believed: Profile, variation: Variation) -> None:
        self._true = SimRobot(world, world.robot)
        self._limits = Limits(believed)
        self._reach = believed.ir.reach
        self._left, self._right = variation.left, variation.right
        self._neck, self._ir = variation.neck, variation.ir

    def read(self) -> Reading:
        reading = self._true.read()
        reading.left /= self._left
        reading.right /= self._right
        reading.neck -= self._neck
        reading.ir = tuple([self._misjudged(distance) for distance in reading.ir])
        return reading

    def send(self, command: Command) -> Command:
        applied = self._limits.apply(command)
        left, right = applied.left * self._left, applied.right * self._right
        given = self._true.send(Command(left, right, applied.neck + self._neck))
        if given.left == left and given.right == right:
            return applied
        return Command(given.left / self._left, given.right / self._right, applied.neck)

    def stop(self) -> None:
        self._true.stop()

    def recover(self) -> None:
        """It has no faults."""

    def _misjudged(self, distance: float) -> float:
        return min(distance * self._ir, self._reach) if distance < self._reach else self._reach


class TwinEye:
    def __init__(self, world: World, believed: Profile) -> None:
        self._true = GeometricEye(world, world.robot)
        self._late = world.profile.camera.latency - believed.camera.latency
        self._farther = believed.camera.focal / world.profile.camera.focal

    def look(self) -> Sighting:
        sighting = self._true.look()
        sighting.time += self._late
        for seen in sighting.objects.values():
            seen.distance *= self._farther
        return sighting
