cimport cython

from tlrl_embedded.model.trail cimport Pose, Trail
from tlrl_embedded.model.values cimport Reading


@cython.final
cdef class Odometry:
    cdef readonly Pose pose
    cdef readonly Trail trail
    cdef double _track
    cdef Reading _last

    cpdef void update(self, Reading reading)
