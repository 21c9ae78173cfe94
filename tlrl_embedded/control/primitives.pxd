cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport clamp, wrap
from tlrl_embedded.model.values cimport Command
from tlrl_embedded.control.tracker cimport Tracker


@cython.final
cdef class Primitives:
    cdef Tracker _tracker
    cdef double _speed, _half_track, _turn_rate, _search_rate, _widest
    cdef public double orbit_radius
    cdef bint _stiff_necked, _backing

    cpdef Command command(self, int primitive)
    cpdef Command face(self, double speed)
    cdef Command _tack(self, double bearing)
    cdef Command _hold_bearing(self, double bearing, double speed)
    cdef Command _drive(self, double forward, double turn_rate)
