"""The model method's figures, each beside the script's. Seeds from 1000 up were used for tuning."""

import argparse
import io
import time
from contextlib import redirect_stderr

import numpy as np
from robots import CHEAP

from tlrl_embedded import evaluate, train
from tlrl_embedded.learning.history import time_to_90

ROBOTS = {
    "the cheap robot": CHEAP,
    "a neck of 60 degrees a second": {"neck.speed_deg": 60},
    "a fixed neck": {"neck.range_deg": 0},
    "a 3 m arena": {"arena.size": 3},
}
VEERS = -85, -70, -30, 30, 70, 85


def seeds(count=20):
    return range(options.first_seed, options.first_seed + (2 if options.short else count))


def histories(episodes, sources=None, **given):
    episodes = min(episodes, 20) if options.short else episodes
    sources = sources or dict.fromkeys(seeds())
    runs = (train("guidance", episodes=episodes, seed=seed, from_=sources[seed], **given) for seed in sources)
    return np.array([run.policy.history for run in runs])


def scores(episodes):
    return f"{episodes['success'].mean():.1%} in {episodes['seconds'].mean():.1f} s"


def report(name, episodes, sources=None, **given):
    learned, scripted = histories(episodes, sources, **given), histories(episodes, method="scripted", **given)
    print(name)
    for method, runs in ("model", learned), ("script", scripted):
        seconds, later = time_to_90(runs), runs[:, 10:]
        print(
            f"  {method:6}  to 90%: {'never' if seconds is None else f'{seconds / 60:.1f} min'}; "
            f"first episode {scores(runs[:, 0])}; episodes 11-{runs.shape[1]} {scores(later)}, "
            f"worst seed {later['success'].mean(axis=1).min():.0%}",
            flush=True,
        )


def sim():
    report("from nothing, on sim", 50)


def virtual():
    report("from nothing, on virtual", 11 if options.short else 20, on="virtual")


def veers():
    sources = {seed: train("guidance", episodes=20, seed=seed).policy for seed in seeds()}
    for veer in VEERS[-1:] if options.short else VEERS:
        settings = {"follower.veer_deg": veer}
        report(f"after a veer of {veer} degrees", 30, sources, settings=settings)
        frozen = [evaluate(sources[seed], episodes=10, seed=seed, settings=settings) for seed in sources]
        print(f"  model, not learning: {scores(np.concatenate([each.history for each in frozen]))}")


def robots():
    for name, settings in ROBOTS.items():
        report(f"from nothing, with {name}", 30, settings=settings)


def planning():
    """In processor time, which other programs disturb less."""
    policy = train("guidance", episodes=1).policy
    learner, choosing, planning = policy.learner, [], []
    with policy.config.open(policy.predictor) as environment:
        for number in range(10 if options.short else 400):
            with environment.episode(np.random.default_rng(number)) as episode:
                action = learner.start(episode.start())
                while not any((outcome := episode.step(action))[2:]):
                    began = time.thread_time()
                    action = learner.step(outcome[1], outcome[0])
                    chosen = time.thread_time()
                    learner.plan()
                    planning.append(time.thread_time() - chosen)
                    choosing.append(chosen - began)
                learner.abandon()
    choose, plan = (1000 * np.percentile(times, 99) for times in (choosing, planning))
    print(f"p99 of {len(planning):,} decisions: choosing {choose:.3f} ms, planning {plan:.3f} ms")


PARTS = {part.__name__: part for part in (sim, veers, robots, planning, virtual)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--first-seed", type=int, default=0)
parser.add_argument("--short", action="store_true", help="2 seeds, to check that it runs")
options = parser.parse_args()
for part in options.parts or PARTS:
    with redirect_stderr(io.StringIO()):  # Each run would print the same notices.
        PARTS[part]()
