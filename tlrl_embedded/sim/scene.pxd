from libc cimport math

from tlrl_embedded.model.geometry cimport length
from tlrl_embedded.sim.world cimport World


cdef class Scene:
    cdef readonly object profile, random
    cdef readonly World world
    cdef public bint steered
    cdef double _period, _steer_at

    cpdef void steer(self)
    cpdef void wait_until(self, double deadline)
