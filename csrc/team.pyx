# cython: auto_pickle=False, boundscheck=False, wraparound=False, initializedcheck=False
"""Whole trials of pursuit: a planner sets each hunter's goal, and a walker takes it there."""

import numpy as np

from libc.stdint cimport int32_t, uint64_t

from episodes cimport Result
from pieces cimport MOVES, STAY, Pieces, moves_between
from rng cimport Rng, spawn
from tlrl_embedded._core.walker cimport Walker
from tlrl_embedded._core.world cimport NativeWorld


cdef class Planner:
    """This one has every hunter stay where it is."""

    cdef void start(self, const Pieces* pieces) noexcept nogil:
        pass

    cdef int32_t goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil:
        return pieces.cells[hunter]

    cdef void remember(self, const Pieces* pieces) noexcept nogil:
        pass

    cdef void credit(self, const Pieces* pieces, int32_t captured, double reward) noexcept nogil:
        pass


cdef enum:
    SIDES = 4
    SIDE_SETS = 1 << SIDES
    UNMANNED = 1 << 20  # costs more than any walk


cdef class ScriptedPlanner(Planner):
    """Is told which target to catch. Each step it mans that target's sides by the least squared walks."""

    cdef int32_t target
    cdef int32_t[SIDES] manned_by

    def __init__(self, rewards):
        self.target = rewards.index(max(rewards))
        self.shunned = sum([2 ** int(target) for target in np.flatnonzero(np.less(rewards, max(rewards)))])

    cdef int32_t goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil:
        cdef const int32_t* sides = pieces.destinations + MOVES * pieces.cells[pieces.hunters + self.target]
        cdef int32_t side
        if hunter == 0:
            self.assign(pieces, sides)
        for side in range(SIDES):
            if self.manned_by[side] == hunter:
                return sides[side]
        return pieces.cells[hunter]

    cdef void assign(self, const Pieces* pieces, const int32_t* sides) noexcept nogil:
        """Takes in a hunter at a time, keeping the cheapest crew for each set of sides."""
        cdef int32_t[SIDE_SETS] costs
        cdef int32_t[SIDE_SETS][SIDES] crews
        cdef int32_t hunter, side, chosen, rest, cost, needed = 0
        for side in range(SIDES):
            needed |= (sides[side] != sides[STAY]) << side  # a wall needs no hunter
        for chosen in range(SIDE_SETS):
            costs[chosen] = 0
            for side in range(SIDES):
                costs[chosen] += UNMANNED * (chosen >> side & 1)
                crews[chosen][side] = -1
        for hunter in range(pieces.hunters):
            for chosen in reversed(range(SIDE_SETS)):
                for side in range(SIDES):
                    rest = chosen & ~(1 << side)
                    cost = moves_between(pieces, pieces.cells[hunter], sides[side])
                    if rest != chosen and costs[rest] + cost * cost < costs[chosen]:
                        costs[chosen] = costs[rest] + cost * cost
                        crews[chosen] = crews[rest]
                        crews[chosen][side] = hunter
        self.manned_by = crews[needed]


def play_trials(
    Planner planner not None,
    Walker walker not None,
    NativeWorld world not None,
    const int32_t[:, ::1] destinations not None,
    uint64_t key,
    uint64_t first,
    Py_ssize_t count,
    bint learning,
    int32_t[:, ::1] film,
):
    """Plays trials `first` onwards without the GIL, and returns a row of `Result` for each.

    `film`, unless None, gets a row of the pieces' cells at the last trial's start and after each step.
    """
    rows = np.zeros((count, sizeof(Result) // sizeof(double)))
    cdef double[:, ::1] results = rows
    cdef int32_t[::1] cells = np.zeros(world.hunters + world.targets, np.int32)
    cdef const int32_t[:, ::1] places = np.indices((world.size, world.size), np.int32).reshape(2, -1)
    cdef Pieces pieces = Pieces(
        size=world.size,
        hunters=world.hunters,
        targets=world.targets,
        cells=&cells[0],
        xs=&places[1, 0],
        ys=&places[0, 0],
        destinations=&destinations[0, 0],
        shunned=0,
    )
    cdef Rng seeder, rng
    cdef Py_ssize_t i
    with nogil:
        for i in range(count):
            world.begin(key, first + i)
            seeder = Rng(~(key + first + i))  # apart from the world's stream
            rng = spawn(&seeder)
            play_trial(planner, walker, world, &pieces, &rng, learning, film, <Result*>&results[i, 0])
    return rows


cdef void play_trial(
    Planner planner,
    Walker walker,
    NativeWorld world,
    Pieces* pieces,
    Rng* rng,
    bint learning,
    int32_t[:, ::1] film,
    Result* result,
) noexcept nogil:
    cdef const double* seen = &world.observation[0]
    cdef int32_t piece, hunter, goal, steps = 0, count = pieces.hunters + pieces.targets
    while True:
        for piece in range(count):
            pieces.cells[piece] = <int32_t>seen[piece]
        if steps == 0:
            planner.start(pieces)
            pieces.shunned = planner.shunned
        if film is not None and steps < film.shape[0]:
            for piece in range(count):
                film[steps, piece] = pieces.cells[piece]
        if learning:
            planner.remember(pieces)
        if world.terminated or world.truncated:
            break
        for hunter in range(pieces.hunters):
            goal = planner.goal(pieces, hunter, rng)
            world.move(walker.choose(pieces, hunter, goal, rng))
            pieces.cells[hunter] = <int32_t>seen[hunter]
            if learning:
                walker.learn(pieces, hunter, goal)
        steps += 1
    if learning and world.terminated:
        planner.credit(pieces, <int32_t>seen[count], world.reward)
    result[0] = Result(steps, world.reward, world.success, 0)
