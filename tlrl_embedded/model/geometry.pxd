from libc cimport math

cpdef double wrap(double angle) noexcept
cpdef double clamp(double value, double limit) noexcept
cpdef double length(double x, double y) noexcept
cpdef double bearing_of(double x, double focal)
cpdef double image_x(double bearing, double focal) noexcept
