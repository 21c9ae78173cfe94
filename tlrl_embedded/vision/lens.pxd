cimport cython
from libc cimport math


@cython.final
cdef class Lens:
    cdef readonly double focal, pixel
    cdef double _aspect, _k1, _k2, _p1, _p2, _k3, _centre_x, _centre_y, _axis_x, _axis_y, _right, _down
    cdef int _rounds

    cpdef void resize(self, int width, int height)
    cpdef double bearing(self, double x, double y)
    cpdef double drop(self, double x, double y)
    cdef void _trace(self, double x, double y)
