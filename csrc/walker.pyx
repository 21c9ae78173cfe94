# cython: auto_pickle=False, boundscheck=False, wraparound=False, initializedcheck=False
"""Q-learning of the way to a goal cell."""

from tlrl_embedded._core.kernel import MAX_VALUE

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from pieces cimport MOVES, STAY, Pieces, occupied, traps_shunned
from rng cimport Rng, random_below, random_fraction
from selection cimport best_value, greedy
from td cimport Tables, combined_values, move_towards
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel

cdef double ARRIVAL_REWARD = 100, LIMIT = MAX_VALUE


cdef class Walker(Kernel):
    """`layout` has one mesh over some of: the hunter, the goal, its cell, dx and dy. Each bin is one wide.

    `counts` gains one, by dx, dy and move, for each move that was not random.
    """

    def __init__(self, layout, double[::1] entries, counts, gamma, epsilon, optimism, sidesteps, looks_ahead):
        super().__init__(layout, MOVES)
        for dimension in layout.meshes[0].dimensions:
            source, axis = layout.cuts[dimension.axis]
            self.strides[source] = dimension.stride
            self.origin -= dimension.stride * int(axis.low)
        self.counts, self.gamma, self.epsilon = counts, gamma, epsilon
        self.sidesteps, self.looks_ahead = sidesteps, looks_ahead
        self.weight, self.alpha = layout.meshes[0].weight, layout.meshes[0].alpha
        self.entries, self.optimism = entries, optimism

    cdef int32_t choose(self, const Pieces* pieces, int32_t hunter, int32_t goal, Rng* rng) noexcept nogil:
        cdef int32_t here = pieces.cells[hunter], centre = pieces.size - 1
        cdef const int32_t* destinations = pieces.destinations + MOVES * here
        cdef double[MOVES] values
        # At its goal a hunter rests, unless all its moves are random.
        if here == goal and self.epsilon < 1 and not traps_shunned(pieces, hunter, here):
            self.action = NO_ACTION
            return STAY
        self.chosen_in = look_up(self, pieces, hunter, goal, values)
        if random_fraction(rng) < self.epsilon:
            self.action = random_below(rng, MOVES)
            return self.action
        if self.looks_ahead:
            rule_out(pieces, hunter, values)
        self.action = greedy(values, MOVES, rng)
        cdef int32_t dx = pieces.xs[goal] - pieces.xs[here], dy = pieces.ys[goal] - pieces.ys[here]
        self.counts[centre + dx, centre + dy, self.action] += 1
        if self.sidesteps and self.action != STAY and occupied(pieces, destinations[self.action]):
            self.action = random_below(rng, MOVES)
        return self.action

    cdef void learn(self, const Pieces* pieces, int32_t hunter, int32_t goal) noexcept nogil:
        cdef double[MOVES] values
        cdef double target = ARRIVAL_REWARD
        cdef Tables tables = tables_of(self)
        if self.action == NO_ACTION or self.alpha == 0:
            return
        if pieces.cells[hunter] != goal:
            look_up(self, pieces, hunter, goal, values)
            if self.looks_ahead:
                rule_out(pieces, hunter, values)
            target = self.gamma * max(best_value(values, MOVES), 0)
        move_towards(&tables, &self.chosen_in, self.action, target)


cdef inline Tables tables_of(Walker walker) noexcept nogil:
    """Made at each use, so that the compiler sees the constants and drops the loops over them."""
    return Tables(MOVES, 1, walker.optimism, LIMIT, &walker.weight, &walker.alpha, &walker.entries[0])


cdef inline void rule_out(const Pieces* pieces, int32_t hunter, double* values) noexcept nogil:
    """Staying counts as blocked too, since the hunter itself occupies that cell."""
    cdef int32_t move, cell
    for move in range(MOVES):
        cell = pieces.destinations[MOVES * pieces.cells[hunter] + move]
        if occupied(pieces, cell) or traps_shunned(pieces, hunter, cell):
            values[move] = -INFINITY


cdef inline int32_t look_up(
    Walker walker, const Pieces* pieces, int32_t hunter, int32_t goal, double* values
) noexcept nogil:
    """Fills in each move's value, and returns the table index of the first."""
    cdef int32_t here = pieces.cells[hunter]
    cdef int32_t dx = pieces.xs[goal] - pieces.xs[here], dy = pieces.ys[goal] - pieces.ys[here]
    cdef const int32_t* strides = walker.strides
    cdef int32_t index = walker.origin + strides[0] * hunter + strides[1] * goal + strides[2] * here
    cdef Tables tables = tables_of(walker)
    index += strides[3] * dx + strides[4] * dy
    combined_values(&tables, &index, values)
    return index
