cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of, length, wrap
from tlrl_embedded.model.trail cimport Pose
from tlrl_embedded.model.values cimport Detection, Sighting
from tlrl_embedded.sim.body cimport Body
from tlrl_embedded.sim.world cimport World
from tlrl_embedded.vision.cage cimport cage_from_posts


@cython.final
cdef class GeometricEye:
    cdef World _world
    cdef Body _body, _wearer
    cdef list _posts
    cdef tuple _markers, _pushables
    cdef Pose _pose
    cdef Sighting _frozen
    cdef double _latency, _focal, _pixel, _cos, _sin, _edge_cos, _edge_sin
    cdef double _collar_diameter, _collar_middle, _lens, _half_height
    cdef double _collar_sight, _post_sight
    cdef double _post_diameter, _post_height, _post_bottom, _nearest_post

    cpdef Sighting look(self)
    cdef Sighting _see(self, double exposed)
    cdef Detection _collar(self, Body wearer, double exposed)
    @cython.locals(x=double, y=double)
    cdef Detection _post(self, int place)
    @cython.locals(x=double, y=double, size=double, facing=double, side=double)
    cdef Detection _marker(self, marker)
    cdef Detection _pushable(self, Body thing, double exposed)
    @cython.locals(side=int)
    cdef bint _is_hidden(self, Body body, double x, double y, double width, double height)
    cdef double _depth(self, Detection seen)
    @cython.locals(seen=Detection)
    cdef Detection _cylinder(self, double x, double y, double diameter, double size, double nearest)
