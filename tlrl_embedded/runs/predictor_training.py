"""Trains the ego-motion predictor by moving at random near a motionless agent."""

import numpy as np

from tlrl_embedded.control.loop import ControlLoop
from tlrl_embedded.learning.predictor import FEATURES, Predictor, View
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import Backend, SimBackend
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.wander import Wander

WALKS, MOVES_PER_WALK = 5, 120


def wander(profile: Profile, backend: Backend, random: np.random.Generator) -> list[tuple[View, View]]:
    """Five minutes of random moves: the views before and after each that kept the agent in sight."""
    untrained = Predictor([[0.0] * FEATURES] * 3)
    moves = []
    for _ in range(WALKS):
        task = Wander(profile, untrained)
        with backend.rig(random) as rig, ControlLoop(task, rig.robot, rig.eye, rig.clock) as loop:
            for action in random.integers(len(task.actions), size=MOVES_PER_WALK).tolist():
                loop.perform(action)
                task.observe()
        moves += task.moves
    return moves


def train_predictor(profile: Profile, seed: int) -> Predictor:
    """Trained on the profile's simulation, whatever the run is on."""
    return Predictor.fit(wander(profile, SimBackend(profile, Scene), np.random.default_rng(seed)))
