cimport cython

from tlrl_embedded.model.limits cimport Limits
from tlrl_embedded.model.values cimport Command, Reading
from tlrl_embedded.sim.body cimport Body
from tlrl_embedded.sim.scanner cimport Scanner
from tlrl_embedded.sim.sensors cimport Sensors
from tlrl_embedded.sim.world cimport World


@cython.final
cdef class SimRobot:
    cdef World _world
    cdef Body _body
    cdef Sensors _sensors
    cdef Scanner _scanner
    cdef dict _no_scans
    cdef Limits _limits
    cdef object _drive
    cdef tuple _no_ranges
    cdef int _receivers
    cdef double _full_scale

    cpdef Reading read(self)
    cpdef Command send(self, Command command)
