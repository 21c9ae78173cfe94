from libc cimport math

from tlrl_embedded.model.geometry cimport length
from tlrl_embedded.sim.room cimport Room
from tlrl_embedded.sim.world cimport World


cdef class Scene:
    cdef readonly object profile, random
    cdef readonly Room room
    cdef readonly World world
    cdef list _walkers
    cdef public bint steered
    cdef double _period, _steer_at

    cpdef void steer(self)
    cdef void _walk(self, Py_ssize_t at)
    cpdef void wait_until(self, double deadline)
