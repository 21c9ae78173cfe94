# A world that a kernel can play with no Python in between.

from libc.stdint cimport int32_t, uint64_t
from rng cimport Rng


cdef class NativeWorld:
    cdef readonly int32_t actions
    cdef readonly double[::1] observation
    cdef public double reward
    cdef public double seconds
    cdef public bint terminated
    cdef public bint truncated
    cdef public bint success
    cdef bint busy
    cdef Rng rng

    # A subclass states its dynamics in these two, by setting the attributes above.
    cdef void reset(self) noexcept nogil
    cdef void move(self, int32_t action) noexcept nogil

    cdef void begin(self, uint64_t key, uint64_t episode) noexcept nogil


cpdef double uniform(NativeWorld world) noexcept nogil
cpdef double normal(NativeWorld world) noexcept nogil
