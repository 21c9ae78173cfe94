cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of, length, wrap
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.trail cimport Pose, Trail
from tlrl_embedded.model.values cimport Detection, Reading, Sighting
from tlrl_embedded.model.values cimport Reading


@cython.final
cdef class Odometry:
    cdef readonly Pose pose
    cdef readonly Trail trail
    cdef double _track
    cdef Reading _last

    cpdef void update(self, Reading reading)


@cython.final
cdef class Tracker:
    cdef readonly Odometry odometry
    cdef readonly Detection seen
    cdef readonly Pose viewpoint
    cdef readonly bint found
    cdef readonly double bearing, distance
    cdef str _name
    cdef double _focal, _x, _y, _forget_at

    cpdef void update(self, Reading reading, Sighting sighting)
    cpdef (double, double) place(self, Detection seen)
    cpdef double bearing_to(self, double x, double y)


@cython.final
cdef class Landmark:
    cdef readonly object position
    cdef str _name
    cdef double _x, _y
    cdef bint _seen_whole

    @cython.locals(seen=Detection, whole=bint, x=double, y=double, share=double)
    cpdef void update(self, Sighting sighting, Tracker tracker)
