cimport cython
from libc cimport math

from tlrl_embedded.model.geometry cimport bearing_of, clamp, length, wrap
from tlrl_embedded.model.noise cimport Noise
from tlrl_embedded.model.values cimport Command, Detection, Reading, Sighting
from tlrl_embedded.tasks.odometry cimport Odometry

cdef int FRONT_LEFT, FRONT_RIGHT, REAR_LEFT, REAR_RIGHT


@cython.final
cdef class Follower:
    cdef readonly double home_x, home_y
    cdef Noise _noise
    cdef Odometry _odometry
    cdef list _corners
    cdef int _fixes
    cdef double _speed, _push, _veer, _avoid_distance, _instruction_light, _focal, _half_size, _neck_range
    cdef double _cage_x, _cage_y, _sweep, _dodge

    @cython.locals(cage=Detection)
    cpdef Command command(self, Reading reading, Sighting sighting)

    @cython.locals(into_wall=double)
    cdef void _locate(self, Detection cage, double exposed)

    cdef double _look_for_cage(self)

    @cython.locals(blocked=int, front=int, distance=double, leftward=double)
    cdef Command _avoid(self, Reading reading, double neck)

    @cython.locals(level=double, light=double, ahead=double, aside=double)
    cdef Command _follow_field(self, Reading reading, double neck)
