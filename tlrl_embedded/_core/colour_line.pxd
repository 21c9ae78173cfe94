cimport cython

from tlrl_embedded._core.colour_scan cimport ColourScan


cdef struct Colour:
    int blue, green, red  # white balanced
    int label


@cython.final
cdef class Band:
    cdef readonly int label, first, last, size, middle, chroma
    cdef readonly double saturation


@cython.final
cdef class Line:
    cdef ColourScan scan
    cdef bint upright
    cdef readonly int at
    cdef public bint strict, smeared
    cdef object frame  # keeps `origin` alive
    cdef const unsigned char* origin
    cdef Py_ssize_t along, spread, channel  # strides in bytes
    cdef int length

    cpdef void place(self, int at, int room) noexcept
    cpdef Band band(self, int label, int inside)
    cpdef Band beside(self, Band band, int side, int label)
    cpdef double edge(self, Band band, int side) noexcept
    cpdef double seam(self, Band before, Band after) noexcept
    cpdef (double, double) unmix(self, Band band, Band outer, int side, double hue) noexcept
    cpdef int smeared_ends(self, int start, int end) noexcept
    cpdef double unevenness(self, int first, int last, int aside) noexcept
    cpdef double contrast(self, Band band, int side) noexcept
    cpdef double change(self, int one, int other) noexcept

    cdef inline Colour raw(self, const unsigned char* pixel) noexcept
    cdef inline Colour colour(self, int i) noexcept
    cdef int reach(self, int label, int i, int side) noexcept
    cdef bint fades(self, int i, int side) noexcept
    cdef int margin(self, Band band) noexcept
    cdef double crossing(self, int first, int last) noexcept
