cimport cython
from libc cimport math

from tlrl_embedded.sim.body cimport Body
from tlrl_embedded.sim.scene cimport Scene
from tlrl_embedded.sim.sensors cimport Sensors


@cython.final
cdef class Wiring:
    cdef Scene _scene
    cdef list _harnesses
    cdef long long _elapsed_us, _origin_us

    @cython.locals(deadline_us=cython.longlong, step=cython.longlong, harness=WiringHarness)
    cpdef void wait_until(self, double deadline)


@cython.final
cdef class WiringHarness:
    cdef readonly object board, scanner
    cdef readonly Body body
    cdef readonly tuple ticks
    cdef tuple _ticks_before
    cdef object _wheels, _beacon_channels
    cdef list _other_channels
    cdef Sensors _sensors

    cdef void drive(self)
    cdef void sense(self)
    cdef double _power(self, double duty, object wheel)
    cdef long long _count(self, long long ticks, object wheel)
