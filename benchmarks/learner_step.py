"""Times one learning step, called from Python, beside its peers, and then the Gymnasium adapter.

It needs numba. swiftsarsa and MushroomRL take part if they are installed; MushroomRL pins old
versions of what it imports, so give it an environment of its own:

    python -m venv build/peers
    build/peers/bin/pip install '.[bench,gym]' swiftsarsa scikit-learn torch tqdm pygame
    build/peers/bin/pip install --no-deps mushroom-rl==1.10.2
    build/peers/bin/python benchmarks/learner_step.py

Before any timing, the hand-written peers learn from one stream and must arrive at the Learner's tables.
"""

import argparse
from importlib.util import find_spec
from itertools import cycle

import gym_adapter
import learner_peers as peers
import numpy as np
from learner_peers import ALPHA, EPSILON, GAMMA, OPTIMISM, TRACE_DECAY
from side_by_side import compare

from tlrl_embedded import Axis, EfficientLearner, Layer, Learner

STEPS = 20_000
TWELVE = (3, 3, 2, 2, 3, 2, 2, 2, 2, 2, 2, 2)
# The bins of each axis, how many of the axes the small layer sees, and the actions.
LAYERED = {
    "3 axes, 3 actions": ((100, 4, 10), 2, 3),
    "3 axes, 10x the cells, 30 actions": ((1000, 4, 10), 2, 30),
    "12 axes, 9 actions": (TWELVE, 8, 9),
    "12 axes, 10x the cells, 90 actions": ((30, *TWELVE[1:]), 8, 90),
}
# The bins of each axis, the tilings, and the actions.
TRACED = {
    "4 axes, 3 actions, 8 tilings with traces": ((8, 8, 8, 8), 8, 3),
    "4 axes, 3 actions, 80 tilings with traces": ((8, 8, 8, 8), 80, 3),
}


def axes_of(bins):
    axes = [Axis(f"x{i}", -1, 1, count) for i, count in enumerate(bins)]
    return axes, [axis.name for axis in axes]


def layered(bins, small_axes, actions):
    axes, names = axes_of(bins)
    return Learner(axes, [Layer(names[:small_axes]), Layer(names)], actions, ALPHA, GAMMA, EPSILON, OPTIMISM)


def traced(bins, tilings, actions):
    axes, names = axes_of(bins)
    layers = [Layer(names, tilings=tilings)]
    return Learner(axes, layers, actions, ALPHA, GAMMA, EPSILON, OPTIMISM, trace_decay=TRACE_DECAY)


def stepping(learner):
    learner.start([-1] * len(learner.axes))

    def run(moves):
        for reward, observation in moves:
            learner.step(reward, observation)

    return run


def streams(axes):
    """The same rewards and observations, by the type of the observations."""
    random = np.random.default_rng(0)
    rewards, rows = random.normal(size=STEPS).tolist(), random.uniform(-1.1, 1.1, (STEPS, axes))
    kinds = {"array": rows, "tuple": map(tuple, rows.tolist()), "list": rows.tolist()}
    return {kind: list(zip(rewards, observations, strict=True)) for kind, observations in kinds.items()}


def contender(run, moves, steps=STEPS):
    """A slow one takes fewer steps in a round, and goes on through the stream in the next."""
    parts = cycle([moves[first : first + steps] for first in range(0, len(moves), steps)])

    def one_round():
        run(next(parts))
        return steps

    return one_round


def check_same_learning(learner, peer, moves):
    """Both have one action, so their random generators play no part."""
    run, tables = peer
    stepping(learner)(moves[:2000])
    run(moves[:2000])
    for ours, theirs in zip(learner.tables, tables, strict=True):
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), atol=1e-12)


def time_layered(title, bins, small_axes, actions, rounds):
    moves, sizes = streams(len(bins)), (bins, small_axes, actions)
    arrays = moves["array"]
    for peer in peers.with_numba, peers.with_numpy:
        check_same_learning(layered(bins, small_axes, 1), peer(bins, small_axes, 1), arrays)
    learner, numba_run = layered(*sizes), peers.with_numba(*sizes)[0]
    run = stepping(learner)
    ours = {f"Learner, {kind}": contender(run, stream) for kind, stream in moves.items()}
    theirs = {f"numba, {kind}": contender(numba_run, moves[kind]) for kind in ("array", "tuple")}
    list_run = peers.with_numba(*sizes, lists=True)[0]
    theirs["numba, list"] = contender(list_run, moves["list"])
    theirs["NumPy"] = contender(peers.with_numpy(*sizes)[0], arrays, 1000)
    if find_spec("mushroom_rl"):
        theirs["MushroomRL, one table"] = contender(peers.with_mushroom(bins, actions)[0], arrays, 200)
    compare(title, ours, theirs, rounds)

    # No peer replays. A step does the planning that the last one left, so this is all of its work.
    run = stepping(EfficientLearner(learner.axes, actions=actions))
    run(arrays[:600])
    ours = {f"EfficientLearner, {kind}": contender(run, stream[600:], 20) for kind, stream in moves.items()}
    compare(f"{title}, with replay", ours, {}, rounds)


def time_traced(title, bins, tilings, actions, rounds):
    moves, sizes = streams(len(bins)), (bins, tilings, actions)
    arrays, steps = moves["array"], 16_000 // tilings
    check_same_learning(traced(bins, tilings, 1), peers.traces_with_numba(bins, tilings, 1), arrays)
    run = stepping(traced(*sizes))
    ours = {f"Learner, {kind}": contender(run, stream, steps) for kind, stream in moves.items()}
    theirs = {"numba": contender(peers.traces_with_numba(*sizes)[0], arrays, steps)}
    if find_spec("swiftsarsa"):
        tiles_of = peers.tile_coder(bins, tilings)[0]
        coded = [(reward, tiles_of(observation).tolist()) for reward, observation in arrays]
        for name, stream in ("tiles coded by numba", arrays), ("tiles given", coded):
            peer_run = peers.traces_with_swiftsarsa(*sizes, coded=stream is coded)[0]
            theirs[f"swiftsarsa, {name}"] = contender(peer_run, stream, steps)
    if find_spec("mushroom_rl"):
        theirs["MushroomRL"] = contender(peers.traces_with_mushroom(*sizes)[0], arrays, 5)
    compare(title, ours, theirs, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--short", action="store_true", help="few rounds, and no 10x sizes")
    short = parser.parse_args().short
    rounds, stride = (5, 2) if short else (40, 1)
    print(f"CPU time of a step and its loop, best of {rounds} alternating rounds")
    for name in "swiftsarsa", "mushroom_rl":
        if not find_spec(name):
            print(f"{name} is not installed, and is left out; see --help")
    for time_case, cases in (time_layered, LAYERED), (time_traced, TRACED):
        for title, sizes in list(cases.items())[::stride]:
            time_case(title, *sizes, rounds)
    gym_adapter.report(rounds // 4)


if __name__ == "__main__":
    main()
