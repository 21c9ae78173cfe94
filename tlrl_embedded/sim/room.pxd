cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport length
from tlrl_embedded.model.trail cimport Pose

cdef double SQUARE, FAR, EPSILON


@cython.final
cdef class Room:
    cdef readonly object layout, edges, discs
    cdef readonly double left, bottom, right, top, tallest
    cdef readonly bint bare, leaving
    cdef readonly int struck
    cdef int _edge_count, _columns, _rows
    cdef double[::1] _faces
    cdef int[::1] _starts, _listed
    cdef double _away_x, _away_y

    cpdef double cast(self, double x, double y, double ux, double uy, double reach) noexcept

    @cython.locals(column=int, row=int, square=int, entry=int, next_x=double, next_y=double)
    cpdef double crossing(self, double x, double y, double ux, double uy, double after, double reach) noexcept

    cdef double height_of(self, int face) noexcept

    @cython.locals(at=int)
    cdef double squareness(self, int face, double x, double y) noexcept

    cpdef double clearance(self, double x, double y, double reach) noexcept

    @cython.locals(strides=int, dx=double, dy=double)
    cpdef void slide(self, Pose pose, double x, double y, double radius) noexcept

    cdef void _put(self, Pose pose, double x, double y, double radius) noexcept
    cdef bint _push_out(self, Pose pose, double radius) noexcept

    @cython.locals(first=int, last=int, row=int, square=int, entry=int, at=int, share=double, apart=double)
    cdef double _nearest(self, double x, double y, double reach) noexcept

    @cython.locals(at=int, leaving=bint, distance=double)
    cdef inline double _strike(
        self, int face, double x, double y, double ux, double uy, double after, double best
    ) noexcept

    cdef inline int _column(self, double x) noexcept
    cdef inline int _row(self, double y) noexcept
