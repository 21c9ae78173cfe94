cimport cython
from libc cimport math


@cython.final
cdef class Pose:
    cdef public double x, y, heading, neck

    cpdef void advance(self, double distance, double turn)


@cython.final
cdef class Trail:
    cdef double[::1] _rows
    cdef Py_ssize_t _capacity, _newest, _count

    @cython.locals(row=Py_ssize_t)
    cpdef void record(self, double time, Pose pose)

    @cython.locals(earlier=Py_ssize_t, later=Py_ssize_t, share=double, pose=Pose)
    cpdef Pose at(self, double time)

    cdef double _between(self, Py_ssize_t earlier, Py_ssize_t later, double share)
