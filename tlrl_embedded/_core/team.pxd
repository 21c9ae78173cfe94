# The upper layer of a team of hunters. It trusts its constructor's arguments.

from libc.stdint cimport int32_t, uint64_t
from pieces cimport Pieces
from rng cimport Rng


cdef class Planner:
    cdef uint64_t shunned  # a bit for each target that is better not caught; `start` may change it

    cdef void start(self, const Pieces* pieces) noexcept nogil
    # The cell to which the hunter should walk now.
    cdef int32_t goal(self, const Pieces* pieces, int32_t hunter, Rng* rng) noexcept nogil
    # These two are called only while learning: after each step, and after a capture.
    cdef void remember(self, const Pieces* pieces) noexcept nogil
    cdef void credit(self, const Pieces* pieces, int32_t captured, double reward) noexcept nogil
