cimport cython
from libc cimport math

from tlrl_embedded.model.values cimport Command, Reading


@cython.final
cdef class Reflex:
    cdef double _stop_distance
    cdef list _guards

    @cython.locals(distance=double, guard=int)
    cpdef Command apply(self, Command command, Reading reading)
