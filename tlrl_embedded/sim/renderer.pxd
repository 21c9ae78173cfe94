cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport length, wrap


@cython.locals(mixed=cython.uint, shift=int, level=cython.uint)
cdef unsigned int _mix(unsigned int under, unsigned int over, double share) noexcept
cdef int _ceiling(double position) noexcept


@cython.final
cdef class _Cylinder:
    cdef double radius, bottom, top, x, y, heading
    cdef int bands
    cdef const double[::1] levels
    cdef bint quartered
    cdef const unsigned int[:, ::1] colours

    @cython.locals(along=double, aside=double)
    cdef double depth(self, double x, double y, double ray_x, double ray_y, double side) noexcept


@cython.final
cdef class Renderer:
    cdef int _width, _height
    cdef double _focal, _elevation, _half, _wall_height, _cage_half, _cage_depth
    cdef double _x, _y, _yaw, _cos, _sin
    cdef unsigned int _cage_colour, _wall_colour, _cap_colour
    cdef object _optics, _backdrop, _columns, _brighter, _darker, _random
    cdef list _posts, _follower
    cdef unsigned int[:, ::1] _canvas
    cdef unsigned int[::1] _behind
    cdef double[::1] _wall_depth

    cpdef double _distance_to(self, _Cylinder cylinder)

    @cython.locals(column=int, colour=cython.uint, near=double, far=double, first=double, second=double)
    cdef void _draw_arena(self)

    @cython.locals(column=int, row=int, left=double, right=double, start=double, end=double, half=double)
    cdef void _draw_cylinder(self, _Cylinder cylinder)

    @cython.locals(band=int, colour=cython.uint, limit=double, top=double, bottom=double)
    cdef void _draw_slice(self, _Cylinder cylinder, int column, double start, double end)

    @cython.locals(sample=int, colour=cython.uint, first=int, last=int, same=int)
    cdef unsigned int _side_colour(self, _Cylinder cylinder, int band, double start, double end)

    @cython.locals(ahead=double, aside=double)
    cdef int _quadrant(self, _Cylinder cylinder, double at) noexcept

    @cython.locals(row=int, first=int, last=int)
    cdef void _paint(self, int column, double top, double bottom, unsigned int colour)

    cdef double _ray_x(self, double at) noexcept
    cdef double _ray_y(self, double at) noexcept
    cdef double _row(self, double height, double depth) noexcept
