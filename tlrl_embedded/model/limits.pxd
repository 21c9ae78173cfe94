cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport clamp
from tlrl_embedded.model.values cimport Command


@cython.final
cdef class Limits:
    cdef double _speed, _neck

    cpdef Command apply(self, Command command)
