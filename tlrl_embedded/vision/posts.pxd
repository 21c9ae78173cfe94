cimport cython
from libc cimport math

from tlrl_embedded._core.colour_line cimport Band, Line
from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.geometry cimport bearing_of
from tlrl_embedded.model.values cimport Detection
from tlrl_embedded.vision.cylinder cimport Cylinder, filled
from tlrl_embedded.vision.track cimport Track

cdef int MAGENTA, CYAN
cdef double HIDING_RATIO, NO_HUE, SMEAR_SLACK, MIN_CONTRAST, MIN_LIKENESS
cdef list CODES


@cython.final
cdef class PostFinder:
    cdef ColourScan _scan
    cdef Line _row, _column
    cdef Cylinder _shape
    cdef readonly Track left, middle, right
    cdef double _focal, _reach, _left_edge, _right_edge
    cdef int _leftmost, _rightmost

    cpdef void advance(self, double time)
    @cython.locals(corner=Detection)
    cpdef void settle(self, Track collar)
    cpdef bint may_have_missed_middle(self)
    cdef bint _reaches(self, Detection corner, double edge)
    cdef void _suspect(self, int x)
    cpdef void try_run(self)
    @cython.locals(lowest=Band, highest=Band, start=int, trim=int)
    cdef bint _try_stack(self, Band across, bint strict)
    @cython.locals(side=int, band=Band)
    cdef list _stack(self, int y)
    @cython.locals(lowest=Band, highest=Band, band=Band, level=Band)
    cdef bint _read(self, list bands, Band across)
    cdef void _read_top(self, Band top, Band second, Band across)
    cdef void _find_sides(self, Band level)
    @cython.locals(high=Band, band=Band)
    cdef Band _level(self, list bands, Band across)
    cdef bint _is_paper(self, Band band, Band level)
    cdef bint _fit_clipped(self, double left, double right, double y)
    cdef Track _identify(self, list bands)
    @cython.locals(index=int, band=Band)
    cdef bint _shows(self, list bands, list code)
