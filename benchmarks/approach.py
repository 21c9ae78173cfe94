"""The approach task's figures, beside its controller alone. Tuning used seeds from 1000 up.

The recorded partner needs TLRL_PUBLIC_DATA, a folder with walks/zara01_obsmat.txt. People with odd ids
are for training and tuning, and those with even ids for judging.
"""

import argparse
import itertools
import math
import os
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from robots import CHEAP

from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.experiments.attention_maps import draw_explanation
from tlrl_embedded.learning.attention import map_attention, mean_attention
from tlrl_embedded.learning.history import time_to_90
from tlrl_embedded.learning.streams import EVALUATION_STREAM, TRAINING_STREAM
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.tasks.approach.config import ApproachConfig
from tlrl_embedded.tasks.approach.scene import ApproachScene
from tlrl_embedded.tasks.approach.task import MAX_TURN_RATE, Approach
from tlrl_embedded.tasks.predictor_training import train_predictor
from tlrl_embedded.tasks.profile_file import FullProfile

KINDS = ("still", "weaving", "shy", "wary", "recorded")
METHODS = ("residual", "controller", "tuned", "efficient", "random")
TUNING_SEED = 1000
# Speed per metre of error; turn rate per radian; share of the cruise speed; where it aims, in tolerances.
GRID = {"gain": (1, 2, 4, 8, 16), "steering": (1, 2.5, 5), "top": (0.6, 0.8, 1), "aim": (-0.5, 0, 0.5)}


class Tally(Callback):
    """Keeps each episode's ground truth, beside the camera's verdict."""

    def __init__(self):
        self.episodes = []

    def on_decision(self, decision):
        self.verdict = decision.terminated

    def __str__(self):
        false, touched, at_speed, gaps = np.transpose(self.episodes)
        return (
            f"in all {len(gaps)} episodes: {false.mean():.1%} false verdicts, {touched.sum():.0f} contacts, "
            f"{at_speed.sum():.0f} at speed, least gap {gaps.min():.3f} m"
        )


class WatchedScene(ApproachScene):
    def succeeded(self):
        success = super().succeeded()
        tally.episodes.append(
            (tally.verdict and not success, self.touched, self.touched_at_speed, self.least_gap)
        )
        return success


class Watched(Approach):
    scene = WatchedScene


def proportional(gain, steering, top, aim):
    class Proportional(Watched):
        """The task's controller with other numbers. It is judged more often, so it ends a little sooner."""

        residual_primitive_time = None

        def control(self):
            bearing, profile = self.tracker.bearing, self.profile
            if not self.tracker.found:
                return super().control()
            goal = profile.approach.distance + aim * profile.approach.tolerance
            speed = clamp(gain * (self.caution.gap() - goal), top * profile.wheels.cruise_speed)
            speed *= max(math.cos(bearing), 0)
            turn = clamp(steering * bearing, MAX_TURN_RATE) * profile.wheels.track / 2
            return Command(speed - turn, speed + turn, bearing)

    return Proportional


@cache
def predictor(seed):
    return train_predictor(FullProfile(), seed)


@contextmanager
def room(method, settings, seed, task):
    class Config(ApproachConfig):
        task_class = task

    config = Config(task="approach", method=method, on=options.on).with_settings(settings)
    with config.open(predictor(seed), RunOptions(CallbackList([tally]))) as world:
        yield config.chosen_method, world


def judge(name, settings, seed, episodes, task=Watched, learner=None):
    with room(name, settings, seed, task) as (method, world):
        return world.play_many(method.greedy(learner, world), EVALUATION_STREAM, seed, range(episodes))


def tuned(settings):
    """The whole grid on a few episodes, then its best tenth on many. Ties go to the quicker."""

    def best(candidates, episodes, keep):
        def cost(gains):
            rows = judge("controller", settings, TUNING_SEED, episodes, proportional(*gains))
            return -rows["success"].mean(), rows["seconds"].mean()

        return sorted(candidates, key=cost)[:keep]

    grid = list(itertools.product(*GRID.values()))
    if options.short:
        return best(grid[::40], 2, 1)[0]
    return best(best(grid, 20, len(grid) // 10), 150, 1)[0]


def heeding(learners, excesses):
    """The share of states in which the action differs between a partner that comes and one that goes."""
    states = itertools.product(learners, excesses, range(0, 181, 45))
    return np.mean([each.act([*state, -0.5]) != each.act([*state, 0.5]) for each, *state in states])


def learn(name, kind, settings):
    """Returns a learner for each seed, and lines that say how they learned."""
    learners, histories = [], []
    for seed in seeds:
        with room(name, settings, seed, Watched) as (method, world):
            learners.append(method.build(world, seed, {}))
            histories.append(world.play_many(learners[-1], TRAINING_STREAM, seed, range(episodes)))
    if options.pictures:
        attention = mean_attention([map_attention(learner, "excess", "facing") for learner in learners])
        title = f"approach, {kind} partner: the mean of {len(seeds)} seeds after {episodes} episodes"
        draw_explanation(attention, 0, world.actions, title, options.pictures / f"{name}-{kind}.png")
    seconds = time_to_90(histories)
    blocks = np.array(histories)["success"].reshape(len(seeds), -1, 10).mean(axis=(0, 2))
    near, far = heeding(learners, np.linspace(-1, 1, 5)), heeding(learners, np.linspace(5, 10, 5))
    return learners, [
        f"time to 90% {'not reached' if seconds is None else f'{seconds / 60:.1f} min'}; "
        f"success in each 10 episodes {' '.join(f'{block:.2f}' for block in blocks)}",
        f"velocity changes the action in {near:.0%} of states within the tolerance, {far:.0%} far off",
    ]


def measure(kind, training, judging):
    print(kind)
    for name in options.methods or METHODS:
        method, task, learners, notes = name, Watched, [None] * len(seeds), []
        if name == "tuned":
            gains = tuned(training)
            method, task, notes = "controller", proportional(*gains), [dict(zip(GRID, gains, strict=True))]
        tally.episodes.clear()
        if name in ("residual", "efficient"):
            learners, notes = learn(name, kind, training)
        runs = np.array(
            [
                judge(method, judging, seed, trials, task, learner)
                for seed, learner in zip(seeds, learners, strict=True)
            ]
        )
        print(
            f"  {name}: {runs['success'].mean():.1%} of {runs.size}, {runs['seconds'].mean():.2f} s each; "
            f"the worst seed {runs['success'].mean(axis=1).min():.0%}"
        )
        for note in *notes, tally:
            print(f"    {note}", flush=True)


def halves(source, folder):
    lines = source.read_text().splitlines(keepends=True)
    for parity in (1, 0):
        half = Path(folder, f"{parity}.txt")
        half.write_text("".join(line for line in lines if float(line.split()[1]) % 2 == parity))
        yield {"partner.walks": str(half)}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("kinds", nargs="*", metavar="PARTNER", help=f"any of {', '.join(KINDS)}; by default all")
parser.add_argument("--methods", nargs="+", choices=METHODS, help="tuned: the controller, for each partner")
parser.add_argument("--cheap", action="store_true", help="a robot with a late camera and slow motors")
parser.add_argument("--on", choices=("sim", "virtual"), default="sim")
parser.add_argument("--pace", type=float, default=FullProfile().partner.pace, help="as in partner.pace")
parser.add_argument("--episodes", type=int, default=50, help="of training, in tens")
parser.add_argument("--seeds", type=int, default=20)
parser.add_argument("--first-seed", type=int, default=100)
parser.add_argument("--pictures", type=Path, help="a folder in which to draw the attention maps")
parser.add_argument("--short", action="store_true", help="a few episodes, to check that it runs")
options = parser.parse_args()
seeds = range(options.first_seed, options.first_seed + (1 if options.short else options.seeds))
episodes, trials = (10, 3) if options.short else (options.episodes, 25)
tally = Tally()
for kind in options.kinds or KINDS:
    settings = {"partner.kind": kind, "partner.pace": options.pace, **(CHEAP if options.cheap else {})}
    if kind != "recorded":
        measure(kind, settings, settings)
    elif "TLRL_PUBLIC_DATA" in os.environ:
        with tempfile.TemporaryDirectory() as folder:
            zara = Path(os.environ["TLRL_PUBLIC_DATA"], "walks", "zara01_obsmat.txt")
            measure(kind, *(settings | half for half in halves(zara, folder)))
    else:
        print("recorded: skipped, since TLRL_PUBLIC_DATA is not set")
