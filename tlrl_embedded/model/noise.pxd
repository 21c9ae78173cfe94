cimport cython


@cython.final
cdef class Noise:
    cdef object _generator
    cdef double[::1] _block
    cdef Py_ssize_t _left

    cpdef double normal(self, double deviation)
    cdef void _refill(self)
