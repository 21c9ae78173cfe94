cimport cython

from tlrl_embedded.control.reflex cimport Reflex
from tlrl_embedded.control.supervisor cimport Supervisor
from tlrl_embedded.model.values cimport Reading, Sighting


@cython.final
cdef class ControlLoop:
    cdef object _task, _robot, _eye, _clock, _latencies, _ticked
    cdef Reflex _reflex
    cdef readonly Supervisor supervisor
    cdef bint _has_frames
    cdef Reading _reading
    cdef int _primitive_ticks
    cdef readonly double primitive_seconds
    cdef double _period, _max_age, _latency, _deadline

    @cython.locals(due=double)
    cdef void _wait(self)

    cdef void _lap(self, str stage)
    cdef void _sense(self, object applied)

    @cython.locals(oldest=double)
    cdef str _stale(self, Reading reading, Sighting sighting)
