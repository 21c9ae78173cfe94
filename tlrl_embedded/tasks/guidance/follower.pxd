cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport clamp, length, wrap
from tlrl_embedded.model.noise cimport Noise
from tlrl_embedded.model.values cimport Command, Detection, Reading, Sighting
from tlrl_embedded.tasks.guidance.cage cimport Centre
from tlrl_embedded.control.tracker cimport Odometry

cdef int FRONT_LEFT, FRONT_RIGHT, REAR_LEFT, REAR_RIGHT
cdef double DOUBT_SECONDS, DITHER_SECONDS


@cython.final
cdef class Follower:
    cdef readonly Centre home
    cdef Noise _noise
    cdef Odometry _odometry
    cdef list _corners
    cdef int _blocked
    cdef bint _instructed, _has_seen_cage
    cdef double _speed, _push, _veer, _avoid_distance, _instruction_light, _half_size, _neck_range
    cdef double _search_speed, _sweep_step, _swept
    cdef double _sweep, _dodge, _dithered, _blind_metres, _blind_seconds, _time, _travel, _turn_left, _heading

    @cython.locals(cage=Detection)
    cpdef Command command(self, Reading reading, Sighting sighting)

    @cython.locals(travel=double)
    cdef void _count_doubt(self, Reading reading)

    cdef double _look_for_cage(self)
    cdef bint _searching(self, bint at_home)

    @cython.locals(blocked=int, front=int, distance=double, leftward=double)
    cdef Command _avoid(self, Reading reading, double neck)

    @cython.locals(level=double, light=double, ahead=double, aside=double)
    cdef Command _follow_field(self, Reading reading, double neck)
