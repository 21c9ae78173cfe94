cimport cython
from libc.stdint cimport int32_t

from tlrl_embedded._core.world cimport NativeWorld, normal, uniform


cdef class CaptureWorld(NativeWorld):
    cdef readonly double drift
    cdef int32_t _steps
    cdef double _deviation, _stride, _first_drift, _reach
    cdef bint _random_drift

    @cython.locals(axis=Py_ssize_t, flipped=bint)
    cdef void reset(self) noexcept nogil
    cdef void move(self, int32_t action) noexcept nogil
    cpdef int32_t nearest_move(self, double offset)
    @cython.locals(successes=Py_ssize_t)
    cpdef double reference_rate(self, bint knows_drift, Py_ssize_t episodes)
