cimport cython


@cython.final
cdef class Units:
    cdef readonly double ticks_per_metre, volts_per_count
    cdef double _ir_gain, _ir_shift, _ir_peak, _ir_fold, _ir_reach, _centre_us, _us_per_radian

    cpdef double ir_counts(self, double distance)
    cpdef double ir_output(self, double distance)
    cpdef double ir_distance(self, double counts)
    cpdef double neck_pulse(self, double yaw)
    cpdef double neck_yaw(self, double pulse)
