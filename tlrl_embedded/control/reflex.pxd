cimport cython
from libc cimport math

from tlrl_embedded.control.obstacles cimport Obstacles
from tlrl_embedded.model.values cimport Command, Reading, Sighting


@cython.final
cdef class Reflex:
    cdef double _nearest, _reach, _fastest, _braking_seconds, _quarter_turn, _blind_at, _turned
    cdef double _scan_braking_seconds
    cdef Obstacles _obstacles
    cdef int _barred
    cdef list _guards, _stop_distances, _touches
    cdef readonly bint blocked

    cpdef Command apply(self, Command command, Reading reading, Sighting sighting=*)

    @cython.locals(distance=double, guard=int, stop_distance=double, braking_distance=double, near=double, known=bint)
    cdef bint _ir_blocked(self, int way, double speed, Reading reading)

    cdef bint _blocked(self, int way, double speed, Reading reading)
