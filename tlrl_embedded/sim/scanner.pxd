cimport cython
from libc cimport math

from tlrl_embedded.model.values cimport Scan
from tlrl_embedded.sim.body cimport Body
from tlrl_embedded.sim.world cimport World


@cython.final
cdef class SimSensor:
    cdef World _world
    cdef Body _body
    cdef Scan _scan
    cdef Py_ssize_t _rays
    cdef double _scale, _x, _y, _blind, _reach, _noise, _noise_share, _rate, _cycle
    cdef double[::1] _ahead, _aside, _free

    cdef Scan newest(self, double now)
    cdef tuple _measure(self)
    cdef double _as_read(self, double distance)


@cython.final
cdef class Scanner:
    cdef dict _sensors

    @cython.locals(sensor=SimSensor)
    cpdef dict scans(self, double now)
