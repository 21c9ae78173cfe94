"""Our methods beside Stable-Baselines3's DQN and the hand-written policies, and learner against state.

DQN needs PyTorch, so the first run makes build/dqn, a venv with both that also sees this one's packages.
PyPI's PyTorch brings gigabytes of CUDA. For the small build, set PIP_EXTRA_INDEX_URL to PyTorch's CPU index.
It takes about 15 minutes on one core, and CI does not run it. Seeds from 1000 up were used for tuning.
"""

import argparse
import ast
import os
import site
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from pathlib import Path

import numpy as np

from tlrl_embedded import evaluate, train
from tlrl_embedded.learning.history import BLOCK, time_to_90
from tlrl_embedded.tasks.guidance.task import Guidance

VENV = Path(__file__).resolve().parents[1] / "build" / "dqn"
PEERS = "torch==2.13.0", "stable-baselines3==2.9.2"
PARTNERS = "weaving", "shy", "wary"
TRIALS = 25


class OnPaperLayers(Guidance):
    efficient_layers = Guidance.layers


class OnEfficientLayers(Guidance):
    layers = Guidance.efficient_layers


def enter_venv():
    """Starts this command again in DQN's venv, unless it is there already."""
    if Path(sys.prefix).resolve() == VENV.resolve():
        return
    python = VENV / "bin" / "python"
    if not python.exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": VENV}))
    lines = [f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages()]
    (packages / "project.pth").write_text("".join(lines))
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS], check=True)
    os.execv(python, [python, *sys.argv])


def ours(task, method, world, seed, episodes=None):
    """The histories of its training, and of greedy episodes afterwards."""
    policy = train(
        task, method=method, settings=world, seed=seed, episodes=episodes or options.episodes
    ).policy
    return policy.history, evaluate(policy, seed=seed, episodes=TRIALS).history


def report(name, run, first_seed):
    first_seed = first_seed if options.first_seed is None else options.first_seed
    histories, trials = zip(*map(run, range(first_seed, first_seed + options.seeds)), strict=True)
    seconds, learning, acting = time_to_90(histories), np.array(histories), np.array(trials)
    minutes = "not reached" if seconds is None else f"{seconds / 60:.1f} min"
    blocks = learning["success"][:, : 5 * BLOCK].reshape(options.seeds, -1, BLOCK).mean(axis=(0, 2))
    print(
        f"  {name:36}{minutes:>12}{learning['success'][:, 0].mean():9.0%}{acting['success'].mean():9.1%}"
        f"{acting['success'].mean(axis=1).min():7.0%}{acting['seconds'].mean():8.1f} s"
        f"{learning['seconds'].sum(axis=1).mean() / 60:9.1f} min   {' '.join(f'{b:.2f}' for b in blocks)}",
        flush=True,
    )


def heading(title):
    columns = f"{'to 90%':>12}{'first':>9}{'final':>9}{'worst':>7}{'length':>10}{'trained':>13}"
    print(f"{title:38}{columns}   success in the first blocks")


def compare(task, world, hand_written, learners, first_seed):
    for method in (hand_written, *learners):
        report(method, partial(ours, task, method, world), first_seed)
    if options.no_dqn:
        return
    import dqn

    for method in learners:
        run = partial(dqn.learn_and_act, task, method, world, episodes=options.episodes, trials=TRIALS)
        report(f"DQN, told what {method} is", partial(run, changes=dict(options.dqn)), first_seed)


def guidance():
    heading("guidance")
    compare("guidance", {}, "scripted", ["model", "efficient"], first_seed=0)


def approach(kind):
    heading(f"approach, {kind} partner")
    compare("approach", {"partner.kind": kind}, "controller", ["residual", "efficient"], first_seed=100)


def layers():
    """Each learner on the other's state. On its own, `guidance` has one and `tlrl reproduce` the other."""
    heading("guidance, learner against state")
    report("efficient, on the paper's layers", partial(ours, OnPaperLayers, "efficient", {}, episodes=100), 0)
    report(
        "two-layer, on the efficient layers",
        partial(ours, OnEfficientLayers, "two-layer", {}, episodes=600),
        0,
    )


def setting(text):
    key, value = text.split("=")
    return key, ast.literal_eval(value)


PARTS = {"guidance": guidance, **{kind: partial(approach, kind) for kind in PARTNERS}, "layers": layers}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--episodes", type=int, default=50, help="of training, in tens")
parser.add_argument("--seeds", type=int, default=20)
parser.add_argument("--first-seed", type=int, help="by default that of the task's own benchmark")
parser.add_argument(
    "--dqn",
    type=setting,
    action="append",
    default=[],
    metavar="KEY=VALUE",
    help="a keyword of DQN, exploring_steps, width or mirror",
)
parser.add_argument("--no-dqn", action="store_true", help="leave out DQN, and its venv")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()!r}")
if options.parts != ["layers"] and not options.no_dqn:
    enter_venv()
for part in options.parts or PARTS:
    PARTS[part]()
