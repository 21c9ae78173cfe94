# A learning rule. Nothing behind these methods touches Python or checks its input.
#
# An observation is borrowed for the call. A method that returns False has refused an update
# that would overflow, and has changed nothing.

from libc.stdint cimport int32_t
from mesh cimport Grid
from rng cimport Rng


cdef enum:
    NO_ACTION = -1


cdef class Kernel:
    cdef Grid grid
    cdef Rng rng
    cdef int32_t actions
    cdef int32_t action  # the one that awaits its reward; NO_ACTION between episodes
    cdef double* values  # one for each action; `evaluate` fills them, and any other call may
    cdef list blocks     # keeps alive all that the pointers point to

    # `start` and `step` leave their choice in `action`; the three ways to end leave NO_ACTION.
    cdef void start(self, const double* observation) noexcept nogil
    cdef bint step(self, double reward, const double* observation) noexcept nogil
    cdef bint terminate(self, double reward) noexcept nogil
    cdef bint truncate(self, double reward, const double* observation) noexcept nogil
    cdef void abandon(self) noexcept nogil
    # Reopens a saved episode, with no draw and no update.
    cdef void resume(self, const double* observation, int32_t action) noexcept nogil

    cdef void evaluate(self, const double* observation) noexcept nogil
    # Learns from a move that something else chose. `following` is NULL if the move ended its episode.
    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil
    cdef void plan(self) noexcept nogil

    # Zeroed memory that lasts as long as the kernel.
    cdef void* allocate(self, size_t size) except NULL
