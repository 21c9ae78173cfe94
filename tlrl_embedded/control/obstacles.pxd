cimport cython
from libc cimport math

from tlrl_embedded.control.tracker cimport Odometry
from tlrl_embedded.model.geometry cimport length
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.values cimport Reading, Scan

cdef double CLEAR, ABEAM


@cython.final
cdef class Echoes:
    cdef readonly str name
    cdef double _x, _y, _reach, _keep_out
    cdef double[::1] _ray_ahead, _ray_aside, _ahead, _aside
    cdef Py_ssize_t _rays, _count
    cdef bint _failed

    @cython.locals(now=Pose, then=Pose, distance=double, ray=Py_ssize_t)
    cdef void update(self, Scan scan, Odometry odometry)

    cdef double free_travel(self, int way)
    cdef double nearest(self)
    cdef list points(self)


@cython.final
cdef class Obstacles:
    cdef readonly double scan_seconds
    cdef double _radius, _stop_distance, _ir_reach
    cdef tuple _ir_angles
    cdef list _echoes
    cdef Odometry _odometry
    cdef Reading _followed

    @cython.locals(echoes=Echoes)
    cpdef void follow(self, Reading reading)

    @cython.locals(angle=double, distance=double)
    cpdef double free_travel(self, Reading reading, int way)

    @cython.locals(echoes=Echoes)
    cpdef double scanned_travel(self, Reading reading, int way)

    @cython.locals(echoes=Echoes, distance=double)
    cpdef double least_gap(self, Reading reading)

    @cython.locals(echoes=Echoes, angle=double, distance=double)
    cpdef list points(self, Reading reading)
