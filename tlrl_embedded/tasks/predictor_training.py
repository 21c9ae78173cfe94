"""Trains the ego-motion predictor by moving at random near a motionless partner."""

import numpy as np

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.control.manoeuvres import Manoeuvre
from tlrl_embedded.control.primitives import PRIMITIVES, Primitives
from tlrl_embedded.control.tracker import Tracker
from tlrl_embedded.learning.predictor import FEATURES, Predictor, View
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock, Eye, Robot
from tlrl_embedded.model.values import Command, Reading, Sighting
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.tasks.episode import ticks_in
from tlrl_embedded.tasks.task import Task, view_of

WALKS, MOVES_PER_WALK = 5, 120
GLANCES = (-0.3, 0.0, 0.3)
"""Radians off the partner. A neck that tracked it perfectly would hold it still in the image."""


class RandomWalk:
    """A Controller that makes a minute of random moves, and keeps the views before and after each."""

    def __init__(self, profile: Profile, random: np.random.Generator) -> None:
        self.moves: list[tuple[View, View]] = []
        """Those that kept the partner and its heading in sight."""
        self._tracker, self._focal = Tracker(profile), profile.camera.focal
        self._primitives = Primitives(profile, self._tracker)
        actions = random.integers(len(GLANCES) * len(PRIMITIVES), size=MOVES_PER_WALK).tolist()
        self._commands = self._walk(actions, ticks_in(Task.primitive_time, profile))

    def command(self, reading: Reading, sighting: Sighting) -> Command | None:
        self._tracker.update(reading, sighting)
        return next(self._commands, None)

    def _walk(self, actions: list[int], ticks: int) -> Manoeuvre:
        before = None
        for glance, primitive in (divmod(action, len(PRIMITIVES)) for action in actions):
            for _ in range(ticks):
                command = self._primitives.command(primitive)
                yield Command(command.left, command.right, command.neck + GLANCES[glance])
            after = view_of(self._tracker, self._focal)
            if before and after and None not in (before.rotation, after.rotation):
                self.moves.append((before, after))
            before = after


def walk(
    profile: Profile, robot: Robot, eye: Eye, clock: Clock, random: np.random.Generator
) -> list[tuple[View, View]]:
    walker = RandomWalk(profile, random)
    with ControlLoop(profile, robot, eye, clock) as loop:
        loop.run(walker)
    return walker.moves


def wander(platform: Platform, random: np.random.Generator) -> list[tuple[View, View]]:
    """The moves of several walks, each in a new scene."""
    moves = []
    for _ in range(WALKS):
        platform.reset(random)
        moves += walk(platform.profile, platform.robot, platform.eye, platform.clock, random)
    return moves


def train_predictor(profile: Profile, seed: int) -> Predictor:
    """The one fitted on the robot, if the profile has it; or else one trained on its exact simulation."""
    if profile.predictor.weights:
        return Predictor(profile.predictor.weights)
    if not profile.camera.present:
        return Predictor([[0.0] * FEATURES] * 3)  # It is never asked.
    # It is of the camera and wheels alone. Furniture, or a blind zone, would keep the walk from the partner.
    in_sight = min(profile.arena.size, profile.camera.sight(profile.collar))
    arena = profile.replaced("arena.size", max(in_sight, 10 * profile.body.radius))
    arena = arena.replaced("world", None).replaced("sensors", {})
    with SimPlatform(arena.replaced("twin.spread", None)) as platform:
        return Predictor.fit(wander(platform, np.random.default_rng(seed)))
