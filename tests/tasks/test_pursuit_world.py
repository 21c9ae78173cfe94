import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tlrl_embedded.tasks import pursuit
from tlrl_embedded.tasks.pursuit.settings import MOVES, PursuitSettings
from tlrl_embedded.tasks.pursuit.world import PursuitWorld

UP, DOWN, LEFT, RIGHT, STAY = range(len(MOVES))


def world_with(hunters, targets, trial=0, **settings):
    world = PursuitWorld(PursuitSettings(hunters=len(hunters), targets=len(targets), **settings))
    world.start(1, trial)
    world.place([y * world.size + x for x, y in hunters + targets])
    return world


def test_hunters_move_in_order_and_a_blocked_move_is_a_stay():
    world = world_with([(1, 1), (2, 1), (3, 1), (0, 0)], [(6, 6)])
    world.move_hunters([RIGHT, DOWN, LEFT, UP])
    assert world.positions()[:4] == [(1, 1), (2, 2), (2, 1), (0, 0)]


@pytest.mark.parametrize(
    ("hunters", "targets", "captured"),
    [
        ([(3, 2), (3, 4), (2, 3), (4, 3)], [(3, 3), (6, 6)], 0),
        ([(0, 2), (0, 4), (1, 3)], [(6, 6), (0, 3)], 1),
        ([(1, 0), (0, 1)], [(0, 0), (6, 6)], 0),
        ([(1, 0)], [(0, 0), (0, 1)], 0),
    ],
    ids=["in the open", "at a wall", "in a corner", "against the other target"],
)
def test_a_surrounded_target_is_captured_and_pays_its_own_reward(hunters, targets, captured):
    world = world_with(hunters, targets, rewards=(-5, 7))
    world.move_hunters([STAY] * len(hunters))
    assert (world.terminated, world.captured, world.steps) == (True, captured, 1)
    assert (world.reward, world.success) == ((-5, False), (7, True))[captured]


def test_targets_alone_capture_nothing():
    world = world_with([(6, 6)], [(0, 0), (1, 0), (0, 1)], max_steps=1)
    world.move_hunters([STAY])
    assert (world.terminated, world.truncated, world.success) == (False, True, False)


def test_a_target_takes_each_legal_move_equally_often():
    world, ends = world_with([(0, 2)], [(0, 3)]), Counter()
    for _ in range(3000):
        world.place([14, 21])
        world.move_hunters([STAY])
        ends[world.positions()[1]] += 1
    assert ends.keys() == {(0, 3), (1, 3), (0, 4)}
    assert all(900 < count < 1100 for count in ends.values())


def test_a_new_trial_places_only_the_targets():
    world = PursuitWorld(PursuitSettings())
    world.start(1, 0)
    before = world.positions()
    world.start(1, 1)
    assert world.positions()[:4] == before[:4]
    assert world.positions()[4:] != before[4:]


@pytest.mark.parametrize("cells", [[0, 0], [49], [-1], range(7)])
def test_impossible_places_are_refused(cells):
    with pytest.raises(ValueError, match="different cells"):
        PursuitWorld(PursuitSettings()).place(cells)


def test_interpreted_and_compiled_worlds_agree():
    interpreted = runpy.run_path(str(Path(pursuit.__file__).with_name("world.py")))["PursuitWorld"]

    def trace(kind):
        world, random, seen = kind(PursuitSettings(size=4, max_steps=40)), np.random.default_rng(0), []
        for trial in range(30):
            seen.append(world.start(5, trial))
            while not (world.terminated or world.truncated):
                seen.append(world.step(int(random.integers(5))))
                assert len(set(world.positions())) == 6
        return seen

    assert interpreted is not PursuitWorld
    assert trace(interpreted) == trace(PursuitWorld)
