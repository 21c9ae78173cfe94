cimport cython
from libc cimport math

from tlrl_embedded._core.colour_line cimport Band, Line
from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.geometry cimport wrap
from tlrl_embedded.model.values cimport Detection
from tlrl_embedded.vision.cylinder cimport Cylinder, filled
from tlrl_embedded.vision.track cimport Track

cdef double QUARTER, SEAM_TOLERANCE, MAX_SPIN, MIN_CONTRAST, SHARP, SEAM_STEP, MIN_LIKENESS, SMALL_LIKENESS
cdef double MIN_STEP, MAX_UNEVENNESS, NO_FIT

cpdef int neighbour(int label, int side) noexcept
@cython.locals(rim=int)
cpdef bint is_striped(Line row, Band upright, int left, int right)
cdef double _likeness(Band one, Band other) noexcept


@cython.final
cdef class CollarFinder:
    cdef ColourScan _scan
    cdef Line _row, _column
    cdef Cylinder _shape
    cdef readonly Track track

    cpdef void try_run(self)
    cdef void _try_end(self, int side)
    @cython.locals(wider=Band, least=double)
    cdef bint _read(self, int x, bint strict)
    @cython.locals(first=Band, last=Band, start=Band, end=Band, choice=int, best=double, doubt=double, blurred=bint)
    cdef bint _outline(self, Band upright, Band before, Band main, Band after, bint faint)
    @cython.locals(second=Band, soft=int)
    cdef bint _stands_out(self, Band upright, Band first, Band main, Band last)
    @cython.locals(x=int)
    cdef bint _ends_at(self, int y, int side, Band main, Band second)
    cdef bint _solid(self, Band upright, Band band)
    cdef Band _beside(self, Band upright, Band main, int side)
    cdef double _fit(self, Band first, Band main, Band last)
    cdef double _lost(self, double turn)
    cdef bint _fit_part(self, Band first, Band main, Band last)
    cdef double _miss(self, double edge, int side, Band first, Band main, Band last)
    @cython.locals(start=double, end=double, turn=double)
    cdef double _rotation(self, Band first, Band main, Band last)
