# cython: auto_pickle=False, boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# distutils: extra_compile_args = -ftree-vectorize
"""Planners that share a capture's reward among the cells on which the hunters stood before it."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint64_t

from pieces cimport Pieces, moves_between, occupied, separation
from rng cimport Rng, random_below, random_fraction
from selection cimport greedy
from tlrl_embedded._core.team cimport Planner

cdef extern from * nogil:
    void prefetch "__builtin_prefetch"(const void* address)

cdef enum:
    DOUBLES_IN_A_CACHE_LINE = 8
    PATIENCE = 1000  # steps after which a hunter gives up its goal


cdef class ProfitSharing(Planner):
    """`nearness` weighs a goal by its |dy| and |dx| from the hunter."""

    cdef double[::1] entries
    cdef const double[::1] nearness
    cdef double forgetting
    cdef int32_t[:, ::1] trail  # a ring of the pieces' cells in the latest steps
    cdef int32_t newest, remembered

    def __init__(self, entries, nearness, forgetting, memory, pieces):
        self.entries, self.nearness, self.forgetting = entries, nearness.ravel(), forgetting
        self.trail = np.zeros((memory, pieces), np.int32)

    cdef void start(self, const Pieces* pieces) noexcept nogil:
        self.remembered = 0

    cdef void remember(self, const Pieces* pieces) noexcept nogil:
        cdef int32_t piece
        self.newest = self.newest + 1 if self.newest + 1 < self.trail.shape[0] else 0
        self.remembered += self.remembered < self.trail.shape[0]
        for piece in range(self.trail.shape[1]):
            self.trail[self.newest, piece] = pieces.cells[piece]

    cdef inline const int32_t* cells_at(self, int32_t age) noexcept nogil:
        return &self.trail[self.newest - age + self.trail.shape[0] * (age > self.newest), 0]


@cython.final
cdef class ModularPlanner(ProfitSharing):
    """The paper's: `entries` is u[hunter][target][partner][target's cell][partner's cell][goal].

    After it comes a flag for each target that has any credit: the others' modules need not be read.
    `distances` and `field`, the ATField, go by |dy| and |dx| between two targets.
    """

    cdef const double[::1] distances, field
    cdef double epsilon
    cdef bint each_step, on_reward, all_targets, all_hunters
    cdef double[::1] credited, scores
    cdef const double[:, ::1] weights  # nearness by the hunter's cell and the goal
    cdef int32_t[::1] goals, patience

    def __init__(self, entries, nearness, forgetting, memory, settings, distances, field, epsilon):
        super().__init__(entries, nearness, forgetting, memory, settings.hunters + settings.targets)
        self.distances, self.field, self.epsilon = distances.ravel(), field.ravel(), epsilon
        self.each_step, self.on_reward = settings.atfield == "each-step", settings.atfield == "on-reward"
        self.all_targets = settings.credited_targets == "all"
        self.all_hunters = settings.credited_hunters == "all"
        self.credited = entries[len(entries) - settings.targets :]
        self.scores = np.zeros(settings.size**2)
        self.goals, self.patience = np.zeros((2, settings.hunters), np.int32)
        y, x = np.indices(nearness.shape).reshape(2, -1)
        self.weights = nearness[np.abs(np.subtract.outer(y, y)), np.abs(np.subtract.outer(x, x))]

    cdef void start(self, const Pieces* pieces) noexcept nogil:
        cdef Py_ssize_t hunter
        ProfitSharing.start(self, pieces)
        for hunter in range(self.patience.shape[0]):
            self.patience[hunter] = 0

    cdef int32_t goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil:
        if self.patience[hunter] == 0 or self.goals[hunter] == pieces.cells[hunter]:
            self.goals[hunter], self.patience[hunter] = self.new_goal(pieces, hunter, rng), PATIENCE
        self.patience[hunter] -= 1
        return self.goals[hunter]

    cdef inline int32_t new_goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil:
        cdef int32_t target, partner, here = pieces.cells[hunter]
        cdef Py_ssize_t cell, count = self.scores.shape[0]
        cdef double* scores = &self.scores[0]
        cdef const double* weights = &self.weights[here, 0]
        cdef const double* row
        if random_fraction(rng) < self.epsilon:
            cell = random_below(rng, count - 1)
            return cell + (cell >= here)
        # The rows lie far apart in a large table. Ask for them all before waiting for any.
        for target in range(pieces.targets):
            for partner in range(partners(pieces) if self.credited[target] else 0):
                row = self.row(pieces, pieces.cells, hunter, target, partner)
                for cell in range(1 + count // DOUBLES_IN_A_CACHE_LINE):
                    prefetch(row + cell * DOUBLES_IN_A_CACHE_LINE)
        for cell in range(count):
            scores[cell] = 0
        for target in range(pieces.targets):
            for partner in range(partners(pieces) if self.credited[target] else 0):
                row = self.row(pieces, pieces.cells, hunter, target, partner)
                for cell in range(count):
                    scores[cell] += row[cell]
        for cell in range(count):
            scores[cell] *= weights[cell]
        scores[here] = -INFINITY
        return greedy(scores, count, rng)

    cdef void credit(self, const Pieces* pieces, int32_t captured, double reward) noexcept nogil:
        cdef int32_t target, hunter, prey = pieces.cells[pieces.hunters + captured]
        if self.on_reward:
            reward *= self.field_at(pieces, pieces.cells, captured)
        for target in range(pieces.targets):
            if reward != 0 and (self.all_targets or target == captured):
                self.credited[target] = True
                for hunter in range(pieces.hunters):
                    if self.all_hunters or moves_between(pieces, pieces.cells[hunter], prey) == 1:
                        self.credit_trail(pieces, hunter, target, captured, reward)

    cdef inline void credit_trail(
        self, const Pieces* pieces, int32_t hunter, int32_t target, int32_t captured, double share
    ) noexcept nogil:
        cdef int32_t age, partner
        cdef const int32_t* cells
        cdef double field = 1
        for age in range(self.remembered):
            cells = self.cells_at(age)
            for partner in range(partners(pieces)):
                self.row(pieces, cells, hunter, target, partner)[cells[hunter]] += share
            if age == 0 or self.each_step:
                field = self.field_at(pieces, cells, captured)
            share *= self.forgetting * field
            if share == 0:
                return

    cdef inline double field_at(
        self, const Pieces* pieces, const int32_t* cells, int32_t captured
    ) noexcept nogil:
        """That of the nearest other target."""
        cdef const int32_t* targets = cells + pieces.hunters
        cdef int32_t other, gap, nearest = -1
        for other in range(pieces.targets):
            gap = separation(pieces, targets[other], targets[captured])
            if other != captured and (nearest < 0 or self.distances[gap] < self.distances[nearest]):
                nearest = gap
        return 1 if nearest < 0 else self.field[nearest]

    cdef inline double* row(
        self, const Pieces* pieces, const int32_t* cells, int32_t hunter, int32_t target, int32_t partner
    ) noexcept nogil:
        cdef Py_ssize_t count = self.scores.shape[0]
        cdef Py_ssize_t module = (hunter * pieces.targets + target) * partners(pieces) + partner
        cdef Py_ssize_t state = (module * count + cells[pieces.hunters + target]) * count
        return &self.entries[(state + partner_cell(pieces, cells, hunter, partner)) * count]


cdef enum:
    REACH = 3  # offsets from a target are clipped to this
    SPAN = 2 * REACH + 1
    OFFSETS = SPAN * SPAN
    WALL_REACH = 1  # a target this far from both walls of an axis is in the open
    WALL_CLASSES = 2 * WALL_REACH + 1
    PLACE_ENTRIES = WALL_CLASSES * WALL_CLASSES * OFFSETS * OFFSETS * 2

cdef double UNVISITED_VALUE = 0.05
RELATIVE_ENTRIES = PLACE_ENTRIES  # and two for each target


cdef struct Point:
    int32_t x
    int32_t y


@cython.final
cdef class RelativePlanner(ProfitSharing):
    """Learns apart which target is worth catching, and how any target is caught.

    `entries` are pairs of a sum and a count. First come the credit and visits of a hunter, by [the quarry's
    walls in y][in x][a partner's offset][its own offset]. An update goes to all eight mirror images, so that
    a choice needs no folding. Then come each target's rewards and captures.
    """

    cdef double prior, prior_credit
    cdef int32_t quarry

    def __init__(self, entries, nearness, forgetting, memory, settings, prior):
        super().__init__(entries, nearness, forgetting, memory, settings.hunters + settings.targets)
        self.prior, self.prior_credit = prior, prior * UNVISITED_VALUE

    cdef void start(self, const Pieces* pieces) noexcept nogil:
        """The quarry is the nearest of the targets that are worth most. Those worth less are shunned."""
        cdef int32_t target, hunter, walk, shortest = INT32_MAX
        cdef double best = -INFINITY
        ProfitSharing.start(self, pieces)
        for target in range(pieces.targets):
            best = max(best, self.worth(target))
        self.shunned = 0
        for target in range(pieces.targets):
            walk = 0
            for hunter in range(pieces.hunters):
                walk += moves_between(pieces, pieces.cells[hunter], pieces.cells[pieces.hunters + target])
            if self.worth(target) < best:
                self.shunned |= <uint64_t>1 << target
            elif walk < shortest:
                self.quarry, shortest = target, walk

    cdef inline double worth(self, int32_t target) noexcept nogil:
        """Its mean reward. One that has never been caught might be worth anything, so it gets a turn."""
        cdef const double* pair = &self.entries[PLACE_ENTRIES + 2 * target]
        return pair[0] / pair[1] if pair[1] > 0 else INFINITY

    cdef int32_t goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil:
        cdef int32_t partner, x, y, cell, count = 0, here = pieces.cells[hunter]
        cdef int32_t prey = pieces.cells[pieces.hunters + self.quarry]
        cdef const double* row
        cdef double[OFFSETS] values, scores
        cdef int32_t[OFFSETS] candidates
        for cell in range(OFFSETS):
            values[cell] = 1
        for partner in range(partners(pieces)):
            cell = partner_cell(pieces, pieces.cells, hunter, partner)
            row = self.row(walls(pieces, prey), offset(pieces, prey, cell))
            for cell in range(OFFSETS):
                # A product, so that a place is good only if it goes well with every partner's.
                values[cell] *= (row[2 * cell] + self.prior_credit) / (row[2 * cell + 1] + self.prior)
        for y in range(max(pieces.ys[prey] - REACH, 0), min(pieces.ys[prey] + REACH + 1, pieces.size)):
            for x in range(max(pieces.xs[prey] - REACH, 0), min(pieces.xs[prey] + REACH + 1, pieces.size)):
                cell = y * pieces.size + x
                if cell == here or not occupied(pieces, cell):
                    candidates[count] = cell
                    scores[count] = values[offset_index(offset(pieces, prey, cell))]
                    scores[count] *= self.nearness[separation(pieces, here, cell)]
                    count += 1
        return candidates[greedy(scores, count, rng)] if count else here

    cdef void remember(self, const Pieces* pieces) noexcept nogil:
        ProfitSharing.remember(self, pieces)
        self.add(pieces, pieces.cells, 1, 1)

    cdef void credit(self, const Pieces* pieces, int32_t captured, double reward) noexcept nogil:
        cdef int32_t age
        cdef double share = 1
        self.entries[PLACE_ENTRIES + 2 * captured] += reward
        self.entries[PLACE_ENTRIES + 2 * captured + 1] += 1
        for age in range(self.remembered if captured == self.quarry else 0):
            self.add(pieces, self.cells_at(age), 0, share)
            share *= self.forgetting

    cdef inline void add(
        self, const Pieces* pieces, const int32_t* cells, int32_t column, double amount
    ) noexcept nogil:
        cdef int32_t hunter, partner, image, prey = cells[pieces.hunters + self.quarry]
        cdef Point own, other, wall = walls(pieces, prey)
        cdef double* row
        for hunter in range(pieces.hunters):
            own = offset(pieces, prey, cells[hunter])
            for partner in range(partners(pieces)):
                other = offset(pieces, prey, partner_cell(pieces, cells, hunter, partner))
                for image in range(8):
                    row = self.row(mirrored(wall, image), mirrored(other, image))
                    row[2 * offset_index(mirrored(own, image)) + column] += amount

    cdef inline double* row(self, Point wall, Point partner) noexcept nogil:
        cdef Py_ssize_t kind = (wall.y + WALL_REACH) * WALL_CLASSES + wall.x + WALL_REACH
        return &self.entries[(kind * OFFSETS + offset_index(partner)) * OFFSETS * 2]


cdef inline int32_t partners(const Pieces* pieces) noexcept nogil:
    return max(pieces.hunters - 1, 1)


cdef inline int32_t partner_cell(
    const Pieces* pieces, const int32_t* cells, int32_t hunter, int32_t partner
) noexcept nogil:
    """A hunter's partners are the other hunters. A lone one's is the piece after it, the first target."""
    return cells[partner + (partner >= hunter)]


cdef inline Point offset(const Pieces* pieces, int32_t origin, int32_t cell) noexcept nogil:
    cdef int32_t x = pieces.xs[cell] - pieces.xs[origin], y = pieces.ys[cell] - pieces.ys[origin]
    return Point(min(max(x, -REACH), REACH), min(max(y, -REACH), REACH))


cdef inline int32_t offset_index(Point offset) noexcept nogil:
    return (offset.y + REACH) * SPAN + offset.x + REACH


cdef inline Point walls(const Pieces* pieces, int32_t cell) noexcept nogil:
    return Point(wall_class(pieces.xs[cell], pieces.size), wall_class(pieces.ys[cell], pieces.size))


cdef inline int32_t wall_class(int32_t position, int32_t size) noexcept nogil:
    """Negative near the first wall, positive near the last, and 0 in the open."""
    return min(position - WALL_REACH, 0) + max(position - (size - 1 - WALL_REACH), 0)


cdef inline Point mirrored(Point point, int32_t image) noexcept nogil:
    cdef int32_t x = -point.x if image & 1 else point.x, y = -point.y if image & 2 else point.y
    return Point(y, x) if image & 4 else Point(x, y)
