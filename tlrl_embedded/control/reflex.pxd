cimport cython
from libc cimport math

from tlrl_embedded.model.values cimport Command, Reading


@cython.final
cdef class Reflex:
    cdef double _nearest, _reach, _fastest, _braking_seconds, _quarter_turn, _blind_at, _turned
    cdef int _barred
    cdef list _guards, _stop_distances

    cpdef Command apply(self, Command command, Reading reading)

    @cython.locals(distance=double, guard=int, stop_distance=double, braking_distance=double, near=double, known=bint)
    cdef bint _blocked(self, int way, double speed, Reading reading)
