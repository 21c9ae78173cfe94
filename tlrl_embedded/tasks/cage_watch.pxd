cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of, length
from tlrl_embedded.model.values cimport Detection, Sighting


@cython.final
cdef class CageWatch:
    cdef double _focal, _depth, _half_width, _reach, _frame_time
    cdef object _ranges
    cdef bint _seen_outside
    cdef long long _caged_frames

    @cython.locals(cage=Detection)
    cpdef void update(self, Sighting sighting, Detection agent)

    @cython.locals(rotation=double)
    cdef bint _is_caged(self, Detection agent, Detection cage)
