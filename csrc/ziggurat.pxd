# Normal draws by Marsaglia and Tsang's ziggurat: a stack of strips of equal area under the bell curve.
# NumPy's branches on the sign, which is mispredicted every other draw.

from libc.math cimport exp, log, sqrt
from libc.stdint cimport int64_t, uint64_t
from rng cimport Rng, random_bits, random_fraction


cdef enum:
    STRIPS = 256


cdef struct Ziggurat:
    double widths[STRIPS + 1]  # from the base up; strip i lies wholly under the curve out to widths[i + 1]


cdef inline double bell(double x) noexcept nogil:
    return exp(-0.5 * x * x)


cdef inline void stack_strips(Ziggurat* ziggurat) noexcept nogil:
    cdef double tail = 3.6541528853610088, area = 0.004928673233974658  # for 256 strips
    cdef double* widths = ziggurat.widths
    cdef int strip
    widths[0], widths[1], widths[STRIPS] = area / bell(tail), tail, 0.0
    for strip in range(1, STRIPS - 1):
        widths[strip + 1] = sqrt(-2.0 * log(area / widths[strip] + bell(widths[strip])))


cdef inline double random_normal(const Ziggurat* ziggurat, Rng* rng) noexcept nogil:
    cdef uint64_t bits
    cdef const double* width
    cdef double x, beyond, low
    while True:
        bits = random_bits(rng)
        width = &ziggurat.widths[bits % STRIPS]
        x = <double>(<int64_t>bits >> 11) * (1.0 / 4503599627370496.0) * width[0]
        if abs(x) < width[1]:
            return x
        if bits % STRIPS == 0:
            break
        low = bell(width[0])
        if low + random_fraction(rng) * (bell(width[1]) - low) < bell(x):
            return x
    while True:  # the tail
        beyond = -log(1.0 - random_fraction(rng)) / width[1]
        if -2.0 * log(1.0 - random_fraction(rng)) > beyond * beyond:
            return width[1] + beyond if x > 0.0 else -width[1] - beyond
