cimport cython
from libc.stdint cimport int32_t

from tlrl_embedded._core.world cimport NativeWorld, uniform


cdef class PursuitWorld(NativeWorld):
    cdef readonly int32_t size, hunters, targets, turn, steps, captured
    cdef int32_t _pieces, _placed, _max_steps
    cdef double _best_reward
    cdef double[::1] _rewards
    cdef int[::1] _destinations, _cells, _occupants, _choices

    @cython.locals(cell=int32_t)
    cdef void reset(self) noexcept nogil
    @cython.locals(piece=int32_t)
    cdef void move(self, int32_t action) noexcept nogil
    @cython.locals(here=int32_t, free=int32_t, move=int32_t)
    cdef inline void _wander(self, int32_t piece) noexcept nogil
    @cython.locals(found=int32_t, target=int32_t)
    cdef inline bint _capture(self) noexcept nogil
    @cython.locals(lowest=int32_t, move=int32_t)
    cdef inline bint _surrounded(self, int32_t cell) noexcept nogil
    @cython.locals(here=int32_t)
    cdef inline void _shift(self, int32_t piece, int32_t cell) noexcept nogil
    cdef inline void _add(self, int32_t cell) noexcept nogil
    cdef inline void _stand(self, int32_t piece, int32_t cell) noexcept nogil
    cdef inline void _lift_from(self, int32_t first) noexcept nogil
    cdef inline int32_t _random_below(self, int32_t count) noexcept nogil
