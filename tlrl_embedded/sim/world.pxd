cimport cython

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
    cdef bint _give_way(self, Pose pose, Pose other, double share)
    cdef void _keep_inside(self, Pose pose)
    cdef void _record(self)
