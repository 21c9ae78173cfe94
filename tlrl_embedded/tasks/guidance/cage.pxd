cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of
from tlrl_embedded.model.geometry cimport bearing_of, length
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.values cimport Detection
from tlrl_embedded.model.values cimport Detection, Sighting


@cython.final
cdef class Centre:
    cdef public double x, y
    cdef readonly double cage_x, cage_y
    cdef public int fixes
    cdef double _focal, _half_size

    @cython.locals(into_wall=double)
    cpdef bint locate(self, Detection cage, Pose viewpoint)


@cython.final
cdef class CageWatch:
    cdef double _focal, _depth, _half_width, _reach, _frame_time
    cdef object _ranges
    cdef bint _seen_outside
    cdef long long _caged_frames

    @cython.locals(cage=Detection)
    cpdef void update(self, Sighting sighting, Detection follower)

    @cython.locals(rotation=double)
    cdef bint _is_caged(self, Detection follower, Detection cage)
