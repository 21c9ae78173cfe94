cimport cython


@cython.final
cdef class ColourScan:
    cdef unsigned char table[32768]
    cdef int gains[3]  # red, green and blue, in 256ths
    cdef bint upside_down
    cdef object frame  # keeps `origin` alive
    cdef const unsigned char* origin
    cdef Py_ssize_t down, across, channel  # strides in bytes
    cdef readonly int width, height, step, blur
    cdef readonly int row, first, last, label
    cdef int cursor

    cpdef void begin(self, frame, int step)
    cpdef bint next_run(self) noexcept
    cpdef int meets(self, int label, int side) noexcept
    cpdef int label_at(self, int x, int y) noexcept


cdef inline int cell(int blue, int green, int red) noexcept:
    return (blue >> 3) << 10 | (green >> 3) << 5 | red >> 3
