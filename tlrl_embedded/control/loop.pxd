cimport cython

from tlrl_embedded.control.reflex cimport Reflex
from tlrl_embedded.control.supervisor cimport Supervisor
from tlrl_embedded.model.values cimport Command, Reading, Sighting


@cython.final
cdef class ControlLoop:
    cdef object _robot, _eye, _clock, _arbiter, _latencies, _sensed, _ticked
    cdef Reflex _reflex
    cdef readonly Supervisor supervisor
    cdef readonly Reading reading
    cdef readonly Sighting sighting
    cdef readonly long long overrides
    cdef bint _has_frames
    cdef double _period, _max_age, _latency, _deadline

    cdef void _drive(self, Command wanted, object meanwhile)

    @cython.locals(due=double)
    cdef void _wait(self)

    cdef void _lap(self, str stage)
    cdef void _sense(self, object applied)

    @cython.locals(oldest=double)
    cdef str _stale(self, Reading reading, Sighting sighting)
