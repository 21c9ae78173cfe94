cimport cython
from libc cimport math

from tlrl_embedded._core.colour_line cimport Band, Line
from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.geometry cimport wrap
from tlrl_embedded.model.values cimport Detection
from tlrl_embedded.vision.collar cimport is_striped, neighbour
from tlrl_embedded.vision.cylinder cimport Cylinder
from tlrl_embedded.vision.track cimport Track

cdef double QUARTER, MIN_CONTRAST, MIN_SATURATION, MIN_OTHER_INK, MAX_OTHER_INK, SEAM_TOLERANCE, HEADING_WIDTH


@cython.final
cdef class SmearedCollarFinder:
    cdef ColourScan _scan
    cdef Line _row, _column
    cdef Cylinder _shape
    cdef double _hues[4]
    cdef Track _track

    @cython.locals(label=int, x=int, above=int, choice=int, first=Band, last=Band)
    cpdef void try_run(self)
    cdef bint _is_sharp(self, Band upright)
    @cython.locals(start=double, end=double, left=double, right=double, turn=double, found=Detection)
    cdef bint _read(self, Band upright, Band first, Band main, Band last)
