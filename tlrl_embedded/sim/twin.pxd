cimport cython

from tlrl_embedded.model.limits cimport Limits
from tlrl_embedded.model.values cimport Command, Detection, Reading, Sighting
from tlrl_embedded.sim.eye cimport GeometricEye
from tlrl_embedded.sim.robot cimport SimRobot


@cython.final
cdef class TwinRobot:
    cdef SimRobot _true
    cdef Limits _limits
    cdef double _reach, _left, _right, _neck, _ir

    cpdef Reading read(self)
    cpdef Command send(self, Command command)
    cdef double _misjudged(self, double distance)


@cython.final
cdef class TwinEye:
    cdef GeometricEye _true
    cdef double _late, _farther

    @cython.locals(seen=Detection)
    cpdef Sighting look(self)
