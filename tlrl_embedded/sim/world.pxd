cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport length
from tlrl_embedded.model.noise cimport Noise
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.sim.body cimport Body
from tlrl_embedded.sim.room cimport Room


@cython.final
cdef class World:
    cdef readonly object profile
    cdef readonly Noise noise
    cdef readonly Room room
    cdef readonly double time, radius, half_size
    cdef readonly Body robot
    cdef readonly list partners, bodies
    cdef readonly dict pushables
    cdef Py_ssize_t _driven
    cdef double _lens
    cdef double[::1] _before
    cdef public object engine
    cdef object _breakage

    cpdef void step(self, double seconds)

    @cython.locals(at=Py_ssize_t, body=Body)
    cdef void _move(self, double seconds)

    cpdef double gap(self, Body one, Body other)

    @cython.locals(other=Body)
    cpdef double clearance(self, Body body, double reach=*)

    cpdef double cast(self, Body body, double ux, double uy, double reach)

    @cython.locals(other=Body)
    cpdef double cast_from(self, Body body, double x, double y, double ux, double uy, double reach)

    @cython.locals(ray=Py_ssize_t)
    cpdef void fan(
        self, Body body, double[::1] ahead, double[::1] aside, double reach, double[::1] out, double x=*, double y=*
    )

    @cython.locals(other=Body, near=double, far=double)
    cpdef bint hides(self, Body viewer, Pose lens, Body target, double x, double y, double height)

    @cython.locals(later=Py_ssize_t, earlier=Py_ssize_t, one=Body, other=Body)
    cdef bint _part_all(self)

    cdef bint _give_way(self, Body body, Body other, double share)

    @cython.locals(later=Py_ssize_t, earlier=Py_ssize_t)
    cdef void _undo_jams(self) noexcept

    @cython.locals(body=Body)
    cdef void _put_back(self, Py_ssize_t at) noexcept

    @cython.locals(body=Body)
    cdef double _moved(self, Py_ssize_t at) noexcept

    @cython.locals(at=Py_ssize_t, body=Body)
    cdef void _record(self)


cdef double _to_disc(double dx, double dy, double radius, double ux, double uy, double reach) noexcept
