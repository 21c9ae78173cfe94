# Places and directions on the floor, as complex numbers. Multiplying by a direction turns by its angle.

cimport cython
from libc.math cimport M_PI, copysign, cos, fabs, sin, sqrt


cdef inline double squared(double complex z) noexcept nogil:
    return z.real * z.real + z.imag * z.imag


cdef inline double size(double complex z) noexcept nogil:
    return sqrt(squared(z))


cdef inline double complex scaled(double complex z, double factor) noexcept nogil:
    """Half the work of `z * factor`, which makes a complex number of the factor first."""
    z.real, z.imag = z.real * factor, z.imag * factor
    return z


cdef inline double complex direction(double angle) noexcept nogil:
    return cos(angle) + 1j * sin(angle)


@cython.cdivision(True)
cdef inline double angle_of(double complex z) noexcept nogil:
    """Within 0.001 radians, and several times as fast as atan2."""
    cdef double x = fabs(z.real), y = fabs(z.imag)
    cdef double t = (y - x) / (y + x + 1e-300)
    cdef double from_diagonal = t * (0.995354 + t * t * (-0.288679 + t * t * 0.078723))
    return copysign(M_PI / 2 + copysign(M_PI / 4 - from_diagonal, -z.real), z.imag)
