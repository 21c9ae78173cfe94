cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport clamp
from tlrl_embedded.model.noise cimport Noise
from tlrl_embedded.model.trail cimport Pose, Trail


@cython.final
cdef class Wheel:
    cdef public double duty, speed, travel
    cdef public bint jammed, encoder_dead, always_full_power
    cdef double _top_speed, _dead_band, _lag, _slip
    cdef Noise _noise

    cpdef void aim_for(self, double speed)
    cpdef double roll(self, double seconds)


@cython.final
cdef class Body:
    cdef readonly Pose pose
    cdef readonly double radius, height
    cdef readonly Trail trail
    cdef readonly Wheel left, right
    cdef public double neck_target, charge
    cdef public bint lifted, ranges_unplugged, camera_frozen
    cdef public object steps
    cdef double _track, _neck_range, _neck_speed

    cpdef void move(self, double seconds)
    cdef void _step(self, double seconds)
