# cython: auto_pickle=False
"""One pass over a frame that yields runs of marker colour. It copies nothing and allocates nothing."""

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

cnp.import_array()

cdef enum:
    MIN_SIDE = 16
    MAX_SIDE = 8192


@cython.final
cdef class ColourScan:
    """Coordinates are those of the frame turned upright."""

    def __init__(self, bytes table not None, white_balance, bint upside_down):
        """`table` labels each of 32 x 32 x 32 blues, greens and reds; 0 is no marker's colour."""
        if len(table) != sizeof(self.table):
            raise ValueError(f"a colour table has {sizeof(self.table)} entries, not {len(table)}")
        memcpy(self.table, <const char*>table, sizeof(self.table))
        self.gains = [round(256 * gain) for gain in white_balance]
        self.upside_down = upside_down

    cpdef void begin(self, frame, int step):
        """Start on a frame, to read every `step`th row and column; 0 reads 80 columns."""
        if not cnp.PyArray_Check(frame):
            raise ValueError(f"a frame must be an array, not {type(frame).__name__}")
        cdef cnp.ndarray array = <cnp.ndarray>frame
        if cnp.PyArray_TYPE(array) != cnp.NPY_UINT8 or array.ndim != 3 or array.shape[2] != 3:
            raise ValueError(f"a frame must be 8-bit BGR, not {frame.dtype} of shape {frame.shape}")
        height, width = array.shape[0], array.shape[1]
        if min(height, width) < MIN_SIDE or max(height, width) > MAX_SIDE:
            raise ValueError(f"a frame's sides must be {MIN_SIDE} to {MAX_SIDE} pixels, not {width}x{height}")
        if not 0 <= step <= MAX_SIDE:
            raise ValueError(f"the scan's step must be 0 to {MAX_SIDE} pixels, not {step}")

        self.frame, self.width, self.height = frame, width, height
        self.origin = <const unsigned char*>cnp.PyArray_DATA(array)
        self.down, self.across, self.channel = array.strides[0], array.strides[1], array.strides[2]
        if self.upside_down:
            self.origin += (height - 1) * self.down + (width - 1) * self.across
            self.down, self.across = -self.down, -self.across
        self.step = step if step else max(self.width // 80, 1)
        self.blur = max((self.width + 80) // 160, 2)
        self.row, self.cursor = self.step // 2, 0

    cpdef bint next_run(self) noexcept:
        """Move on to the next run: `label` in `row`, read from column `first` to column `last`.

        Specks no wider than `blur` are passed over.
        """
        cdef int x = self.cursor, step = self.step, width = self.width, label
        cdef Py_ssize_t hop = step * self.across, channel = self.channel, at
        while self.row < self.height:
            at = self.row * self.down + x * self.across
            # Most of a frame has no marker colour, so four pixels share one branch.
            while x + 3 * step < width and not (
                lookup(self.table, self.origin + at, channel)
                | lookup(self.table, self.origin + at + hop, channel)
                | lookup(self.table, self.origin + at + 2 * hop, channel)
                | lookup(self.table, self.origin + at + 3 * hop, channel)
            ):
                x += 4 * step
                at += 4 * hop
            while x < width:
                label = lookup(self.table, self.origin + at, channel)
                if label:
                    self.label, self.first = label, x
                    while x < width and lookup(self.table, self.origin + at, channel) == label:
                        x += step
                        at += hop
                    if x - self.first > self.blur:
                        self.last, self.cursor = x - step, x
                        return True
                    continue
                x += step
                at += hop
            self.row += step
            x = 0
        return False

    cpdef int meets(self, int label, int side) noexcept:
        """The run's last pixel before this label, if that follows on its left (-1) or right (1); else -1."""
        cdef int x = self.last if side > 0 else self.first, inside = x, found
        for _ in range(self.step + 2 * self.blur):
            x += side
            found = self.label_at(x, self.row)
            if found == label:
                return inside
            if found == self.label:
                inside = x
        return -1

    cpdef int label_at(self, int x, int y) noexcept:
        """0 outside the frame."""
        if not (0 <= x < self.width and 0 <= y < self.height):
            return 0
        return lookup(self.table, self.origin + y * self.down + x * self.across, self.channel)


cdef inline int lookup(const unsigned char* table, const unsigned char* pixel, Py_ssize_t channel) noexcept:
    return table[cell(pixel[0], pixel[channel], pixel[2 * channel])]
