# The lower layer of a team of hunters. It trusts its constructor's arguments.

from libc.stdint cimport int32_t, int64_t
from pieces cimport Pieces
from rng cimport Rng
from tlrl_embedded._core.kernel cimport Kernel


cdef class Walker(Kernel):
    cdef double[::1] entries
    cdef double gamma, epsilon, optimism, weight, alpha
    cdef bint sidesteps, looks_ahead
    cdef int64_t[:, :, ::1] counts
    cdef int32_t chosen_in  # the table index at which `action` was chosen
    cdef int32_t origin     # the table index at which all five numbers are 0
    cdef int32_t[5] strides # for the hunter, the goal, its cell, dx and dy

    cdef int32_t choose(self, const Pieces* pieces, int32_t hunter, int32_t goal, Rng* rng) noexcept nogil
    # From where the move just chosen has left the hunter.
    cdef void learn(self, const Pieces* pieces, int32_t hunter, int32_t goal) noexcept nogil
