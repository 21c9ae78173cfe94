cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.values cimport Detection


@cython.final
cdef class Centre:
    cdef public double x, y
    cdef readonly double cage_x, cage_y
    cdef public int fixes
    cdef double _focal, _half_size

    @cython.locals(into_wall=double)
    cpdef bint locate(self, Detection cage, Pose viewpoint)
