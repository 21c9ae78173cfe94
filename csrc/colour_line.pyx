# cython: auto_pickle=False, cdivision=True
"""Bands of colour along one row or column of a frame, and their edges to a fraction of a pixel.

Pixel `i` covers positions `i` to `i + 1`. A `side` is -1 for left or up, and 1 for right or down.
"""

cimport cython
from libc.math cimport NAN, isnan

from tlrl_embedded._core.colour_scan cimport ColourScan, cell

# A band ends where its chroma drops below this share of the recent peak, even if the hue goes on:
# that is what parts green paper from green carpet. The peak fades, since a cylinder is shaded.
cdef double VIVID = 0.7
cdef double FADE = 0.06
# Colours are alike within this share of their chroma, plus these grey levels. A strict line ends a band
# wherever the colour stops being alike.
cdef double STEP = 0.1
cdef double NOISE = 5


cdef inline int chroma_of(Colour colour) noexcept:
    return max(colour.blue, colour.green, colour.red) - min(colour.blue, colour.green, colour.red)


cdef inline int difference(Colour one, Colour other) noexcept:
    return max(abs(one.blue - other.blue), abs(one.green - other.green), abs(one.red - other.red))


cdef inline bint alike(Colour one, Colour other) noexcept:
    return difference(one, other) <= STEP * chroma_of(one) + NOISE


@cython.final
@cython.freelist(16)
cdef class Band:
    """Pixels `first` to `last` of one label, and the `chroma` in their middle."""


@cython.final
cdef class Line:
    def __cinit__(self, ColourScan scan not None, bint upright):
        self.scan, self.upright = scan, upright

    cpdef void place(self, int at, int room) noexcept:
        """Lie on row or column `at`, in the middle of `room` alike, of which three are averaged."""
        cdef ColourScan scan = self.scan
        cdef Py_ssize_t aside = scan.across if self.upright else scan.down
        cdef int limit = (scan.width if self.upright else scan.height) - 1
        self.at = at = min(max(at, 0), limit)
        self.frame, self.origin, self.channel = scan.frame, scan.origin + at * aside, scan.channel
        self.along = scan.down if self.upright else scan.across
        self.length = scan.height if self.upright else scan.width
        self.spread = aside * min(max(room // 5, 0), scan.blur, at, limit - at)

    cpdef Band band(self, int label, int inside):
        """The band through pixel `inside`, if that has the label."""
        if not 0 <= inside < self.length or self.colour(inside).label != label:
            return None
        cdef Band band = Band.__new__(Band)
        band.label = label
        band.first = self.reach(label, inside, -1)
        band.last = self.reach(label, inside, 1)
        band.size, band.middle = band.last - band.first + 1, (band.first + band.last + 1) // 2
        band.chroma = chroma_of(self.colour(band.middle))
        return band

    cpdef Band beside(self, Band band, int side, int label):
        """The band with this label that follows on, past the mixed colours of a seam."""
        cdef int gap, end = band.last if side > 0 else band.first
        for gap in range(1, (2 + self.strict) * self.scan.blur + 2):
            found = self.band(label, end + side * gap)
            if found is not None and self.strict:
                # The first pixel is still on the seam's slope.
                clear = self.band(label, end + side * (gap + self.scan.blur))
                return found if clear is None else clear
            if found is not None:
                return found
        return None

    cpdef double edge(self, Band band, int side) noexcept:
        """Where the band ends; NaN at the frame's border."""
        cdef int margin = self.scan.blur, end = self.length - 1, nearest, first, last
        cdef double edge = band.last + 1 if side > 0 else band.first
        if band.last > end - 2 if side > 0 else band.first < 2:
            return NAN
        # A window that is off centre pulls the edge towards its middle, so it is centred and read again.
        for _ in range(2):
            nearest = <int>(edge + 0.5)
            first, last = max(nearest - 1 - margin, 0), min(nearest + margin, end)
            if side < 0:
                last = min(last, max(band.middle, nearest))
            else:
                first = max(first, min(band.middle, nearest) - 1)
            edge = self.crossing(first, last)
            if isnan(edge):
                break
        return edge

    cpdef double seam(self, Band before, Band after) noexcept:
        return self.crossing(
            max(before.last - self.margin(before), before.middle),
            min(after.first + self.margin(after), (after.first + after.last) // 2),
        )

    cpdef double contrast(self, Band band, int side) noexcept:
        """The step in colour across the band's end, as a share of its chroma; NaN at the frame's border."""
        cdef int end = band.last if side > 0 else band.first, blur = self.scan.blur
        cdef int inner = end - side * min(blur, band.size // 2), outer = end + side * blur
        if not (0 <= outer < self.length and 0 <= inner < self.length):
            return NAN
        return difference(self.colour(inner), self.colour(outer)) / <double>max(band.chroma, 1)

    cpdef double change(self, int one, int other) noexcept:
        """The step in colour between two pixels, as a share of the greater chroma."""
        cdef int end = self.length - 1
        if end < 0:
            return NAN
        cdef Colour near = self.colour(min(max(one, 0), end)), far = self.colour(min(max(other, 0), end))
        return difference(near, far) / <double>max(chroma_of(near), chroma_of(far), 1)

    cdef inline Colour colour(self, int i) noexcept:
        cdef const unsigned char* blue = self.origin + i * self.along
        cdef const unsigned char* green = blue + self.channel
        cdef const unsigned char* red = green + self.channel
        cdef Py_ssize_t aside = self.spread
        cdef int b = blue[0], g = green[0], r = red[0]
        if aside:
            b = (blue[-aside] + 2 * b + blue[aside]) >> 2
            g = (green[-aside] + 2 * g + green[aside]) >> 2
            r = (red[-aside] + 2 * r + red[aside]) >> 2
        return Colour(
            b * self.scan.gains[2] >> 8,
            g * self.scan.gains[1] >> 8,
            r * self.scan.gains[0] >> 8,
            self.scan.table[cell(b, g, r)],
        )

    cdef int reach(self, int label, int i, int side) noexcept:
        """The band's last pixel on that side. One stray pixel does not end it."""
        cdef double recent = 0, keep = 1 - FADE / self.scan.blur
        cdef int start = i, last = i, chroma, found
        cdef Colour colour, sure = self.colour(i)
        while 0 <= i < self.length and (i - last) * side <= 2:
            colour = self.colour(i)
            chroma, found = chroma_of(colour), colour.label
            if found == label:
                sure = colour
            elif not found and alike(colour, sure):
                found = label  # Noise has nudged it just out of its class.
            if found == label and chroma >= VIVID * recent and (
                not self.strict
                or alike(colour, self.colour(last - side * min(self.scan.blur + 1, (last - start) * side)))
            ):
                last, recent = i, max(<double>chroma, keep * recent)
            i += side
        return last

    cdef int margin(self, Band band) noexcept:
        """How far from its edge a band's colour is pure. Small markers have close neighbours."""
        return self.scan.blur // 2 if band.size < 4 * self.scan.blur else self.scan.blur

    cdef double crossing(self, int first, int last) noexcept:
        """Each pixel between two pure ones is a mixture, whose shares add up to the edge's position."""
        if first < 0 or last >= self.length or first > last:
            return NAN
        cdef Colour near = self.colour(first), far = self.colour(last), mixed
        cdef int blue = near.blue - far.blue, green = near.green - far.green, red = near.red - far.red, i
        cdef double contrast = max(blue * blue + green * green + red * red, 1), position = first + 1, share
        for i in range(first + 1, last):
            mixed = self.colour(i)
            share = (mixed.blue - far.blue) * blue + (mixed.green - far.green) * green
            share += (mixed.red - far.red) * red
            position += min(max(share / contrast, 0.0), 1.0)
        return position
