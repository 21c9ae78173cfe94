"""The hmrl loop on the default board, written by hand for numba: the peer in pursuit.py.

It takes every shortcut that a program for one method and one board can: sizes are constants, indices are
plain arithmetic, and only the target that pays has tables.
"""

import numba
import numpy as np

from tlrl_embedded.tasks.pursuit.settings import destinations

SIZE, CELLS, HUNTERS, TARGETS, MEMORY = 7, 49, 4, 2, 1000
WAYS = destinations(SIZE)
_Y, _X = np.divmod(np.arange(CELLS), SIZE)
DISTANCES = np.hypot(_X - _X[:, None], _Y - _Y[:, None])
NEARNESS = 1.3**-DISTANCES


@numba.njit
def below(count):
    return int(np.random.random() * count)


@numba.njit
def greedy(values):
    best, chosen, ties = values[0], 0, 1
    for i in range(1, len(values)):
        if values[i] > best:
            best, chosen, ties = values[i], i, 1
        elif values[i] == best:
            ties += 1
    skip = below(ties) if ties > 1 else 0
    while skip:
        chosen += 1
        skip -= values[chosen] == best
    return chosen


@numba.njit
def captured(cells, occupied):
    found, caught = 0, -1
    for target in range(TARGETS):
        cell = cells[HUNTERS + target]
        if (
            occupied[WAYS[cell, 0]]
            & occupied[WAYS[cell, 1]]
            & occupied[WAYS[cell, 2]]
            & occupied[WAYS[cell, 3]]
        ):
            found += 1
            caught = target if below(found) == 0 else caught
    return caught


@numba.njit
def train(seed, trials, upper, lower):
    """Each trial's steps, and whether the safe target was caught."""
    np.random.seed(seed)
    results, scores = np.zeros((trials, 2)), np.zeros(CELLS)
    cells, choices = np.zeros(HUNTERS + TARGETS, np.int64), np.zeros(5, np.int64)
    goals, patience = np.zeros(HUNTERS, np.int64), np.zeros(HUNTERS, np.int64)
    trail, occupied = np.zeros((MEMORY, HUNTERS + TARGETS), np.int64), np.zeros(CELLS, np.bool_)
    for trial in range(trials):
        for piece in range(HUNTERS, HUNTERS + TARGETS):
            occupied[cells[piece]] = False
        for piece in range(HUNTERS if trial else 0, HUNTERS + TARGETS):
            cells[piece] = below(CELLS)
            while occupied[cells[piece]]:
                cells[piece] = below(CELLS)
            occupied[cells[piece]] = True
        patience[:], steps, caught = 0, 0, -1
        while True:
            for piece in range(HUNTERS + TARGETS):
                trail[steps % MEMORY, piece] = cells[piece]
            if caught >= 0 or steps == 10_000:
                break
            for hunter in range(HUNTERS):
                here = cells[hunter]
                if patience[hunter] == 0 or goals[hunter] == here:
                    patience[hunter] = 1000
                    if np.random.random() < 0.05:
                        goal = below(CELLS - 1)
                        goals[hunter] = goal + (goal >= here)
                    else:
                        scores[:] = 0
                        for partner in range(HUNTERS - 1):
                            prey, other = cells[HUNTERS], cells[partner + (partner >= hunter)]
                            for cell in range(CELLS):
                                scores[cell] += upper[hunter, partner, prey, other, cell]
                        for cell in range(CELLS):
                            scores[cell] *= NEARNESS[here, cell]
                        scores[here] = -1
                        goals[hunter] = greedy(scores)
                patience[hunter] -= 1
                goal = goals[hunter]
                move = below(5) if np.random.random() < 0.05 else greedy(lower[hunter, goal, here])
                there = here if occupied[WAYS[here, move]] else WAYS[here, move]
                occupied[here], occupied[there], cells[hunter] = False, True, there
                best = 0.0
                for following in range(5):
                    best = max(best, lower[hunter, goal, there, following])
                target_value = 100.0 if there == goal else 0.9 * best
                lower[hunter, goal, here, move] += 0.1 * (target_value - lower[hunter, goal, here, move])
            steps += 1
            caught = captured(cells, occupied)
            if caught < 0:
                for piece in range(HUNTERS, HUNTERS + TARGETS):
                    here, free = cells[piece], 0
                    for move in range(4):
                        choices[free] = WAYS[here, move]
                        free += not occupied[choices[free]]
                    choices[free] = here
                    cells[piece] = choices[below(free + 1)]
                    occupied[here], occupied[cells[piece]] = False, True
                caught = captured(cells, occupied)
        results[trial, 0], results[trial, 1] = steps, caught == 0
        gap, share = DISTANCES[cells[HUNTERS], cells[HUNTERS + 1]], 100.0 * (caught == 0)
        for age in range(min(steps + 1, MEMORY)):
            if share == 0:
                break
            past = trail[(steps - age) % MEMORY]
            for hunter in range(HUNTERS):
                for partner in range(HUNTERS - 1):
                    other = past[partner + (partner >= hunter)]
                    upper[hunter, partner, past[HUNTERS], other, past[hunter]] += share
            share *= 0.5 * (0.0 if gap <= 2 else 1.0 if gap <= 5 else 0.9)
    return results


def learn(seed, trials):
    upper = np.zeros((HUNTERS, HUNTERS - 1, CELLS, CELLS, CELLS))
    return train(seed, trials, upper, np.zeros((HUNTERS, CELLS, CELLS, 5)))
