cimport cython
from libc cimport math

from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.units cimport Units
from tlrl_embedded.sim.body cimport Body, Wheel
from tlrl_embedded.sim.world cimport World

cdef double FAR, IDLE_COUNTS


@cython.final
cdef class Sensors:
    cdef readonly Units units
    cdef readonly int ir_count
    cdef Body _body
    cdef double _battery_counts
    cdef World _world
    cdef list _curves
    cdef Pose _pose, _other
    cdef int _receivers
    cdef double _full_scale, _ir_noise, _beacon_noise, _beacon_power, _heading, _cos, _sin
    cdef double[::1] _ray_ahead, _ray_aside

    cpdef long long encoder(self, Wheel wheel)
    cpdef int battery(self)
    cpdef double idle_ir(self)
    cpdef Units curve(self, int sensor)
    cpdef double ir(self, int sensor)
    cpdef double beacon(self, int receiver)
    cdef double _digitise(self, double counts)
    cdef double _cast(self, int ray)
