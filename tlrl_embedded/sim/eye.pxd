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
    cdef Body _body
    cdef Pose _pose
    cdef Sighting _frozen
    cdef double _latency, _focal, _pixel, _cos, _sin, _edge_cos, _edge_sin
    cdef double _collar_diameter, _collar_rise
    cdef double _post_diameter, _post_height, _post_spacing, _post_rise, _nearest_post

    cpdef Sighting look(self)
    cdef Sighting _see(self, double exposed)
    cdef Detection _collar(self, double exposed)
    cdef Detection _post(self, int place, Detection collar)
    cdef Detection _cylinder(self, double x, double y, double diameter, double size, double nearest)
