cimport cython

from tlrl_embedded.model.values cimport Detection

cdef double SURE, MEMORY, MAX_SHIFT, MAX_ROCKING, PART, MAX_APPROACH


@cython.final
cdef class Track:
    cdef readonly Detection found, recent
    cdef readonly int left, top, right, bottom
    cdef public double tilt
    cdef double _time, _seen, _doubt

    cpdef void advance(self, double time)
    cpdef bint expects(self, double x, double distance)
    cpdef bint is_level(self, double tilt)
    cpdef bint is_sure(self)
    cpdef bint covers(self, int x, int y)
    cpdef void offer(self, Detection found, double doubt, int left, int top, int right, int bottom)
    cdef bint _improves(self, Detection found, double doubt, Detection rival)
    cdef bint _prefers(self, Detection found, double doubt, Detection rival)
    cpdef void doubt_unless_behind(self, Track collar)
    cpdef void contest(self, Track other)
