cimport cython
from libc cimport math

from tlrl_embedded._core.colour_line cimport Band, Line
from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.values cimport Detection
from tlrl_embedded.vision.cylinder cimport Cylinder, filled
from tlrl_embedded.vision.track cimport Track

cdef int MAGENTA, CYAN
cdef double NO_HUE, SMEAR_SLACK, MIN_CONTRAST, MIN_LIKENESS
cdef list CODES


@cython.final
cdef class PostFinder:
    cdef ColourScan _scan
    cdef Line _row, _column
    cdef Cylinder _shape
    cdef readonly Track left, middle, right
    cdef double _left_edge, _right_edge
    cdef readonly int leftmost, rightmost

    cpdef void advance(self, double time)
    cpdef void settle(self, Track collar)
    cpdef void try_run(self)
    @cython.locals(lowest=Band, highest=Band, start=int, trim=int, part=list)
    cdef bint _try_stack(self, Band across, bint strict)
    @cython.locals(side=int, band=Band)
    cdef list _stack(self, int y)
    @cython.locals(lowest=Band, highest=Band, band=Band, level=Band)
    cdef bint _read(self, list bands, Band across, int label)
    cdef void _read_top(self, Band top, Band second, Band across)
    cdef void _find_sides(self, Band level)
    @cython.locals(high=Band, band=Band)
    cdef Band _level(self, list bands, Band across, int label)
    cdef bint _is_paper(self, Band band, Band level)
    cdef bint _fit_clipped(self, double left, double right, double y)
    cdef Track _identify(self, list bands)
    @cython.locals(index=int, band=Band)
    cdef bint _shows(self, list bands, list code)
