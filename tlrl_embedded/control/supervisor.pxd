cimport cython
from libc cimport math

from tlrl_embedded.control.reflex cimport Reflex
from tlrl_embedded.model.geometry cimport bearing_of, clamp, length, wrap
from tlrl_embedded.model.values cimport Command, Detection, Reading, Sighting

cdef double PATIENCE
cdef Command STILL


@cython.final
cdef class StallCheck:
    cdef readonly str side
    cdef double _lag, _soon_reached, _slowest, _tick, _telling
    cdef double _ideal_speed, _expected, _farthest, _counted, _asked_travel, _driven_for, _age

    cdef void begin(self)
    cdef bint in_doubt(self)
    cdef bint has_stalled(self, double asked, double travel, double seconds)
    cdef void _acquit(self)


@cython.final
cdef class SpeedCheck:
    cdef double _surge, _two_ticks, _speed, _surges
    cdef double _top_speed, _limit, _margin, _forgiven, _tolerance, _quickest, _slowest
    cdef double _ideal_speed, _recent, _excess, _waited

    cdef void begin(self)
    cdef bint in_doubt(self)
    cdef void update(self, double asked, double travel, double seconds)


@cython.final
cdef class RangeCheck:
    cdef bint blind
    cdef object _angles, _heard, _target
    cdef int _suspect
    cdef double _floor, _stop_distance, _closing_speed, _silent_for, _missed_for
    cdef double _radius, _near, _too_near, _half_beam, _half_marker, _focal, _camera_delay

    cdef void begin(self)
    cdef void update(self, Reading reading, Sighting sighting, double seconds)
    cdef void raise_if_dead(self)

    @cython.locals(distance=double, counts=double)
    cdef bint _any_silent(self, Reading reading)

    cdef bint _misses(self, Reading reading, Detection seen)


@cython.final
cdef class ScanCheck:
    cdef bint blind
    cdef object _name, _kind, _target
    cdef double _max_age, _x, _y, _angle, _half_beam, _radius, _focal, _near, _too_near, _delay
    cdef double _silent_for, _missed_for

    cdef void begin(self)
    cdef void update(self, Reading reading, Sighting sighting, double seconds)
    cdef void raise_if_dead(self)
    cdef bint _misses(self, double distance, Detection seen, double neck)


@cython.final
cdef class CameraCheck:
    cdef object _picture
    cdef bint _repeated
    cdef double _telling, _exposed, _travel, _age

    cdef void begin(self)
    cdef bint in_doubt(self)
    cdef void move(self, double travel, double seconds)
    cdef void see(self, Sighting sighting, object frame)


@cython.final
cdef class BatteryGauge:
    cdef readonly double volts, resume_volts
    cdef public bint low
    cdef bint _unattended, _flat
    cdef double _low_volts, _flat_volts, _wired_volts, _sensed_for, _flat_for

    cdef bint in_doubt(self)
    cpdef void update(self, double volts, double seconds)


@cython.final
cdef class HeadwayCheck:
    cdef readonly int view_changes
    cdef readonly bint backing
    cdef object _target, _anchor, _sensors, _senses
    cdef double _slowest, _diagonal, _focal, _blocked_for

    cdef void clear(self)
    cdef bint is_blocked(self, Command wanted, Command allowed, bint blocked, double seconds)
    cdef bint is_spinning(self, Reading reading, Sighting sighting)
    cdef bint _same_scans(self, Reading before, Reading after)


@cython.final
cdef class Supervisor:
    cdef readonly BatteryGauge battery
    cdef readonly HeadwayCheck headway
    cdef readonly str stuck
    cdef StallCheck _left, _right
    cdef SpeedCheck _left_speed, _right_speed
    cdef RangeCheck _ranges
    cdef list _scans
    cdef CameraCheck _camera
    cdef object _wary_profile
    cdef Reflex _reflex
    cdef Reading _last
    cdef Sighting _last_sighting
    cdef Command _wanted
    cdef bint _unattended, _encoders, _stalls, _stalled

    @cython.locals(check=ScanCheck)
    cpdef void begin(self)

    cpdef bint in_doubt(self)

    @cython.locals(check=ScanCheck)
    cpdef Command permit(self, Command command)

    @cython.locals(check=ScanCheck)
    cpdef void update(self, Command applied, Reading reading, Sighting sighting=*, object frame=*)

    @cython.locals(check=ScanCheck, blind=bint)
    cdef bint _blind(self)

    cdef void _check_motion(self, Command applied, Reading last, Reading reading, double seconds)
    cdef void _check_wheel(self, StallCheck wheel, double asked, double travel, double seconds)


cdef double _greater(double one, double other)
cdef double _lesser(double one, double other)
