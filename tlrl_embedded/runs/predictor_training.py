"""Trains the ego-motion predictor by moving at random near a motionless agent."""

import numpy as np

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.predictor import FEATURES, Predictor, View
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import Backend, Rig, SimBackend
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.wander import Wander

WALKS, MOVES_PER_WALK = 5, 120


def walk(profile: Profile, rig: Rig, random: np.random.Generator) -> list[tuple[View, View]]:
    """A minute of random moves: the views before and after each that kept the agent in sight."""
    task = Wander(profile, Predictor([[0.0] * FEATURES] * 3))
    with ControlLoop(task, rig.robot, rig.eye, rig.clock) as loop:
        for action in random.integers(len(task.actions), size=MOVES_PER_WALK).tolist():
            loop.perform(action)
            task.observe()
    return task.moves


def wander(profile: Profile, backend: Backend, random: np.random.Generator) -> list[tuple[View, View]]:
    """The moves of several walks, each in a new scene."""
    moves = []
    for _ in range(WALKS):
        with backend.rig(random) as rig:
            moves += walk(profile, rig, random)
    return moves


def train_predictor(profile: Profile, seed: int) -> Predictor:
    """The one fitted on the robot, if the profile has it; or else one trained on its simulation."""
    if profile.predictor.weights:
        return Predictor(profile.predictor.weights)
    return Predictor.fit(wander(profile, SimBackend(profile, Scene), np.random.default_rng(seed)))
