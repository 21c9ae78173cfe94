cimport cython
from libc cimport math

from tlrl_embedded._core.colour_line cimport Band, Line
from tlrl_embedded._core.colour_scan cimport ColourScan
from tlrl_embedded.model.geometry cimport clamp, image_x, length
from tlrl_embedded.vision.lens cimport Lens

cdef double MIN_WIDTH, MIN_HEIGHT, SMALL, SIZE_TOLERANCE, TILT_TOLERANCE

@cython.locals(reach_x=int, reach_y=int, flaws=int, found=int, down=int, across=int, x=int)
cpdef bint filled(ColourScan scan, int label, Band rows, Band columns)


@cython.final
cdef class Cylinder:
    cdef ColourScan _scan
    cdef Lens _lens
    cdef double _radius, _height, _rise, _ray, _top, _bottom, _upmost, _lowest, _bearing, _depth
    cdef readonly double x, distance, misfit, tilt

    cpdef bint may_end_at(self, double x, double y, int slack)
    cpdef void ends(self, Line column, Band upper, Band lower)
    cpdef void extend(self, double x, double y, int bands)
    cpdef bint is_whole(self)
    cpdef bint is_small(self)
    cpdef bint sides(self, double left, double right, double y)
    cpdef bint one_side(self, double x, double y, int side)
    cpdef double turn(self, double x, double y)
    cpdef double beyond(self, double turn)
    cpdef bint is_at(self, double share, double x, double y)
    cdef double _depth_by_height(self)
    cdef bint _stand(self, double bearing, double distance, double depth)
    cdef bint _agrees(self, double angle, double expected)
    cdef double _half_chord(self, double aside)
