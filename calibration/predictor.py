"""Fits the ego-motion predictor on the robot, by moving at random near a motionless collar."""

import numpy as np

from calibration.fit import Fit, PoorFit
from calibration.moves import COLLAR_DISTANCE, connected
from calibration.person import Person, get_permission
from tlrl_embedded.learning.predictor import MIN_MOVES, Predictor
from tlrl_embedded.model.geometry import DEGREE, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.platforms.measuring import FrameSync
from tlrl_embedded.tasks.predictor_training import walk

ENOUGH_MOVES, MOST_WALKS = 40, 3
MAX_LEFT = 0.35
"""The share of the collar's motion in the picture that may stay unexplained."""


def calibrate_predictor(platform: Platform, person: Person, profile: Profile) -> Fit:
    person.place_collar(COLLAR_DISTANCE, 0.0)
    get_permission(person, "The robot will drive at random around the collar, for one to three minutes.")
    with connected(platform, profile) as ready:
        ready.look()
    sync = FrameSync(platform, profile)
    random, moves = np.random.default_rng(0), []
    with platform.connect(profile) as robot:
        for _ in range(MOST_WALKS):
            moves += walk(profile, robot, sync, sync, random)
            if len(moves) >= ENOUGH_MOVES:
                break

    split = 2 * len(moves) // 3
    if split < MIN_MOVES:
        raise PoorFit(
            f"the collar stayed in view for only {len(moves)} moves: "
            "run the colours, neck and wheels steps first, and light the arena evenly"
        )
    predictor, held_out = Predictor.fit(moves[:split]), moves[split:]
    pairs = np.array([(predictor.predict(a, b.viewpoint)[:3], b[:3]) for a, b in held_out])
    misses = pairs[:, 0] - pairs[:, 1]
    misses[:, 2] = [wrap(miss) for miss in misses[:, 2]]
    bearing, distance, rotation = np.sqrt(np.mean(misses**2, axis=0))
    motion = np.sqrt(np.mean([(b.bearing - a.bearing) ** 2 for a, b in held_out]))
    if not bearing < MAX_LEFT * motion:
        raise PoorFit(
            f"the predictor misses by {bearing / DEGREE:.1f} degrees in moves of {motion / DEGREE:.1f}: "
            "keep the collar still, and run the neck and wheels steps first"
        )
    return Fit(
        {"predictor.weights": np.round(predictor.weights, 5).tolist()},
        f"Fitted on {split} moves. RMS error on {len(held_out)} later ones: "
        f"bearing {bearing / DEGREE:.2f} deg "
        f"({bearing / motion:.0%} of its motion), distance {1000 * distance:.0f} mm, "
        f"rotation {rotation / DEGREE:.1f} deg.",
    )
