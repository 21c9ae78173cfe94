# Where the hunters and targets of a pursuit stand. Hunters come first.

from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport abs as magnitude


cdef enum:
    MOVES = 5
    STAY = 4


cdef struct Pieces:
    int32_t size
    int32_t hunters
    int32_t targets
    int32_t* cells               # one for each piece
    const int32_t* xs            # one for each cell
    const int32_t* ys
    const int32_t* destinations  # MOVES for each cell
    uint64_t shunned             # a bit for each target that the planner would rather not catch


cdef inline bint occupied(const Pieces* pieces, int32_t cell) noexcept nogil:
    cdef int32_t piece
    cdef bint found = False
    for piece in range(pieces.hunters + pieces.targets):
        found |= pieces.cells[piece] == cell
    return found


cdef inline int32_t moves_between(const Pieces* pieces, int32_t one, int32_t other) noexcept nogil:
    return magnitude(pieces.xs[one] - pieces.xs[other]) + magnitude(pieces.ys[one] - pieces.ys[other])


cdef inline bint traps_shunned(const Pieces* pieces, int32_t hunter, int32_t cell) noexcept nogil:
    """Whether the hunter, by standing on `cell`, would close the last way out of a shunned target."""
    cdef int32_t target, prey, move, side, ways_out
    for target in range(pieces.targets):
        prey = pieces.cells[pieces.hunters + target]
        if pieces.shunned >> target & 1 and moves_between(pieces, cell, prey) == 1:
            ways_out = 0
            for move in range(STAY):
                side = pieces.destinations[MOVES * prey + move]
                ways_out += side != cell and (side == pieces.cells[hunter] or not occupied(pieces, side))
            if ways_out == 0:
                return True
    return False


cdef inline int32_t separation(const Pieces* pieces, int32_t one, int32_t other) noexcept nogil:
    """An index into a table by |dy| and |dx|."""
    cdef int32_t dy = magnitude(pieces.ys[one] - pieces.ys[other])
    return dy * pieces.size + magnitude(pieces.xs[one] - pieces.xs[other])
