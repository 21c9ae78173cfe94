cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport clamp, length
from tlrl_embedded.model.noise cimport Noise
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.sim.body cimport Body


@cython.final
cdef class World:
    cdef readonly object profile
    cdef readonly Noise noise
    cdef readonly double time, radius, half_size
    cdef readonly Body robot, partner
    cdef public object engine
    cdef object _breakage

    cpdef void step(self, double seconds)
    cpdef Body other(self, Body body)
    cdef void _move(self, double seconds)
    cpdef void fan(self, Body body, double[::1] ahead, double[::1] aside, double reach, double[::1] out, double x=*, double y=*)
    cdef double _to_wall(self, double position, double direction)
    cdef bint _give_way(self, Pose pose, Pose other, double share)
    cdef void _keep_inside(self, Pose pose)
    cdef void _record(self)
