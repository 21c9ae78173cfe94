"""The approach task's figures, beside a proportional controller. It was not tuned on seeds 100-999.

The recorded partner needs TLRL_PUBLIC_DATA, a folder with walks/zara01_obsmat.txt. People with odd ids
are for training and tuning, and those with even ids for judging.
"""

import argparse
import itertools
import math
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from tlrl_embedded.experiments.attention_maps import draw_explanation
from tlrl_embedded.learning.attention import map_attention, mean_attention
from tlrl_embedded.learning.fixed import FixedAgent, RandomAgent
from tlrl_embedded.learning.history import time_to_90
from tlrl_embedded.learning.methods import Efficient
from tlrl_embedded.learning.streams import EVALUATION_STREAM, TRAINING_STREAM
from tlrl_embedded.model.geometry import clamp
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms import PLATFORMS
from tlrl_embedded.tasks.approach.config import in_a_room
from tlrl_embedded.tasks.approach.scene import ApproachScene
from tlrl_embedded.tasks.approach.task import Approach
from tlrl_embedded.tasks.environment import RobotEnvironment
from tlrl_embedded.tasks.predictor_training import train_predictor
from tlrl_embedded.tasks.profile_file import FullProfile

TUNING_SEED = 1000
# Speed per metre of error; turn rate per radian; share of the cruise speed; where it aims, in tolerances.
GRID = {"gain": (1, 2, 4, 8, 16), "steering": (1, 2.5, 5), "top": (0.6, 0.8, 1), "aim": (-0.5, 0, 0.5)}


def proportional(gain, steering, top, aim):
    class Proportional(Approach):
        """It has the learner's tracker, search and caution, but acts at every frame and at any speed."""

        def command(self, action):
            tracker, profile = self.tracker, self.profile
            if not tracker.found:
                return super().command(action)
            goal = profile.approach.distance + aim * profile.approach.tolerance
            speed = clamp(gain * (self.caution.gap() - goal), top * profile.wheels.cruise_speed)
            speed *= max(math.cos(tracker.bearing), 0)
            turn = clamp(steering * tracker.bearing, 3) * profile.wheels.track / 2
            return self.caution.apply(Command(speed - turn, speed + turn, tracker.bearing), self.reading)

    return Proportional


class Watched(ApproachScene):
    """Keeps each episode's ground truth."""

    contacts = []  # noqa: RUF012

    def succeeded(self):
        success = super().succeeded()
        self.contacts.append((self.touched, self.touched_at_speed, self.least_gap))
        return success


@contextmanager
def room(settings, seed, task=Approach):
    profile = in_a_room(FullProfile().updated(settings, "benchmark"))
    if seed not in predictors:
        predictors[seed] = train_predictor(FullProfile(), seed)
    with resolve_name(PLATFORMS[options.on].entry_point)(profile, Watched) as platform:
        yield RobotEnvironment(task, platform, predictors[seed])


def play(settings, seed, agent, episodes, task=Approach):
    with room(settings, seed, task) as world:
        return world.play_many(agent, EVALUATION_STREAM, seed, range(episodes))


def tuned(settings):
    """The whole grid on a few episodes, then its best tenth on many. Ties go to the quicker."""

    def best(candidates, episodes, keep):
        def cost(gains):
            rows = play(settings, TUNING_SEED, FixedAgent(lambda _: 0), episodes, proportional(*gains))
            return -rows["success"].mean(), rows["seconds"].mean()

        return sorted(candidates, key=cost)[:keep]

    grid = list(itertools.product(*GRID.values()))
    if options.short:
        return best(grid[::40], 2, 1)[0]
    return best(best(grid, 20, len(grid) // 10), 150, 1)[0]


def summary(runs):
    rows = np.concatenate(runs)
    return f"{rows['success'].mean():.1%} of {len(rows)}, {rows['seconds'].mean():.1f} s each"


def heeding(learners, excesses):
    """The share of states in which the action differs between a partner that comes and one that goes."""
    states = itertools.product(learners, excesses, range(0, 181, 45))
    return np.mean([each.act([*state, -0.5]) != each.act([*state, 0.5]) for each, *state in states])


def measure(kind, training, judging):
    seeds = range(options.first_seed, options.first_seed + (1 if options.short else options.seeds))
    episodes, trials = (10, 3) if options.short else (options.episodes, 25)
    Watched.contacts.clear()
    learners, histories = [], []
    for seed in seeds:
        with room(training, seed) as world:
            learners.append(Efficient("efficient").build(world, seed, {}))
            histories.append(world.play_many(learners[-1], TRAINING_STREAM, seed, range(episodes)))
    seconds, (touched, at_speed, gaps) = time_to_90(histories), np.transpose(Watched.contacts)
    blocks = np.array(histories)["success"].reshape(len(seeds), -1, 10).mean(axis=(0, 2))
    print(f"{kind}: time to 90% {'not reached' if seconds is None else f'{seconds / 60:.1f} min'}")
    print(f"  success in each 10 episodes: {' '.join(f'{block:.2f}' for block in blocks)}")
    print(f"  in {len(gaps)} episodes of learning: {touched.sum():.0f} contacts, ", end="")
    print(f"{at_speed.sum():.0f} at speed, least gap {gaps.min():.3f} m")
    runs = [play(judging, s, FixedAgent(each.act), trials) for s, each in zip(seeds, learners, strict=True)]
    print(f"  efficient:    {summary(runs)}")
    near, far = heeding(learners, np.linspace(-1, 1, 5)), heeding(learners, np.linspace(5, 10, 5))
    print(f"  velocity changes the action in {near:.0%} of states within the tolerance, {far:.0%} far off")
    if options.pictures:
        attention = mean_attention([map_attention(learner, "excess", "facing") for learner in learners])
        title = f"approach, {kind} partner: the mean of {len(seeds)} seeds after {episodes} episodes"
        draw_explanation(attention, 0, Approach.actions, title, options.pictures / f"{kind}.png")
    if options.no_peers:
        return
    actions = len(Approach.actions)
    print(f"  random:       {summary([play(judging, s, RandomAgent(actions), trials) for s in seeds])}")
    gains = tuned(training)
    runs = [play(judging, s, FixedAgent(lambda _: 0), trials, proportional(*gains)) for s in seeds]
    print(f"  proportional: {summary(runs)}, with {dict(zip(GRID, gains, strict=True))}", flush=True)


def halves(source, folder):
    lines = source.read_text().splitlines(keepends=True)
    for parity in (1, 0):
        half = Path(folder, f"{parity}.txt")
        half.write_text("".join(line for line in lines if float(line.split()[1]) % 2 == parity))
        yield {"partner.walks": str(half)}


KINDS = ("still", "weaving", "shy", "wary", "recorded")
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("kinds", nargs="*", metavar="PARTNER", help=f"any of {', '.join(KINDS)}; by default all")
parser.add_argument("--on", choices=("sim", "virtual"), default="sim")
parser.add_argument("--pace", type=float, default=FullProfile().partner.pace, help="as in partner.pace")
parser.add_argument("--episodes", type=int, default=50, help="of training, in tens")
parser.add_argument("--seeds", type=int, default=20)
parser.add_argument("--first-seed", type=int, default=100)
parser.add_argument("--pictures", type=Path, help="a folder in which to draw the attention maps")
parser.add_argument("--no-peers", action="store_true", help="leave out random and proportional")
parser.add_argument("--short", action="store_true", help="a few episodes, to check that it runs")
options = parser.parse_args()
predictors = {}
for kind in options.kinds or KINDS:
    partner = {"partner.kind": kind, "partner.pace": options.pace}
    if kind != "recorded":
        measure(kind, partner, partner)
    elif "TLRL_PUBLIC_DATA" in os.environ:
        with tempfile.TemporaryDirectory() as folder:
            zara = Path(os.environ["TLRL_PUBLIC_DATA"], "walks", "zara01_obsmat.txt")
            measure(kind, *(partner | half for half in halves(zara, folder)))
    else:
        print("recorded: skipped, since TLRL_PUBLIC_DATA is not set")
