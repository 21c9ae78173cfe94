cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport length, wrap
from tlrl_embedded.sim.room cimport Room

cdef int MAX_CROSSINGS
cdef unsigned int PAPER, PRINT


@cython.locals(mixed=cython.uint, shift=int, level=cython.uint)
cdef unsigned int _mix(unsigned int under, unsigned int over, double share) noexcept
cdef int _ceiling(double position) noexcept


@cython.final
cdef class _Cylinder:
    cdef double radius, bottom, top, x, y, heading
    cdef int bands
    cdef unsigned int cap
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
    cdef unsigned int _cage_colour, _wall_colour, _solid_colour
    cdef double _cage_x, _cage_y, _cage_cos, _cage_sin
    cdef Room _room
    cdef tuple _markers
    cdef object _profile, _optics, _backdrop, _columns, _brighter, _darker, _random
    cdef list _posts, _follower, _others
    cdef unsigned int[:, ::1] _canvas
    cdef unsigned int[::1] _behind
    cdef int[::1] _crossings, _faces, _leaving
    cdef double[:, ::1] _depths, _heights
    cdef double[:, :, ::1] _patterns

    cpdef double _distance_to(self, _Cylinder cylinder)

    @cython.locals(colour=cython.uint, count=int, at=int, face=int, depth=double, height=double)
    cdef void _draw_room(self, int column)

    @cython.locals(count=int, metres=double)
    cdef int _find_crossings(self, int column, double ray_x, double ray_y, double depth)

    cdef unsigned int _shaded(self, unsigned int colour, double squareness, double depth)

    @cython.locals(near=double, far=double, first=double, second=double, step=double)
    cdef void _draw_cage(self, int column, double ray_x, double ray_y, double depth)

    @cython.locals(entry=int)
    cdef void _draw_top(self, int column, int at)

    @cython.locals(top=double, cell=double, end=double, row=int, across=int, black=double, colour=cython.uint)
    cdef void _draw_marker(self, int column, int number, double depth)

    @cython.locals(slant=double)
    cdef double _cells_along(self, double at, double x1, double y1, double x2, double y2)

    @cython.locals(column=int, row=int, left=double, right=double, start=double, end=double, half=double)
    cdef void _draw_cylinder(self, _Cylinder cylinder)

    @cython.locals(at=int, band=int, colour=cython.uint, limit=double, top=double, bottom=double)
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
