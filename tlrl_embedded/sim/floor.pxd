cimport cython

from tlrl_embedded.model.geometry cimport length, wrap
from tlrl_embedded.sim.room cimport Room


@cython.final
cdef class Floor:
    cdef Room _room
    cdef double _radius, _cell, _x, _y, _least
    cdef int _columns
    cdef object _open, _space, _main, _places
    cdef int[::1] _steps

    @cython.locals(
        steps="int[::1]", queue="int[::1]", first=int, last=int, head=int, tail=int, cell=int, other=int, side=int
    )
    cdef object _search(self, start, goal, double clearance)

    @cython.locals(best=int, side=int, other=int)
    cdef int _downhill(self, int cell)

    @cython.locals(row=int, column=int, rise=int, run=int, count=int, step=int, up=int, across=int)
    cdef bint _in_line(self, int one, int other)
