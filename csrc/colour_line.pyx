# cython: auto_pickle=False, cdivision=True
"""Bands of colour along one row or column of a frame, and their edges to a fraction of a pixel.

Pixel `i` covers positions `i` to `i + 1`. A `side` is -1 for left or up, and 1 for right or down.
"""

cimport cython
from libc.math cimport NAN, isnan

from tlrl_embedded._core.colour_scan cimport ColourScan, cell

# A band ends where its chroma drops below this share of the recent peak, even if the hue goes on:
# that is what parts green paper from green carpet. The peak fades, since a cylinder is shaded. Along a row,
# a band also goes on into deep shade, as on the side that faces away from a lamp.
cdef double VIVID = 0.7
cdef double FADE = 0.06
# Colours are alike within this share of their chroma, plus these grey levels. A strict line ends a band
# wherever the colour stops being alike.
cdef double STEP = 0.1
cdef double NOISE = 5
# Shade dims all three channels by one share, to within this much of the brightest.
cdef double TINT = 0.07
# How much brightness counts, beside colour, in telling paper from background. Shade changes it too.
cdef double BRIGHTNESS = 0.12


cdef inline int value_of(Colour colour) noexcept:
    return max(colour.blue, colour.green, colour.red)


cdef inline int chroma_of(Colour colour) noexcept:
    return value_of(colour) - min(colour.blue, colour.green, colour.red)


cdef inline int difference(Colour one, Colour other) noexcept:
    return max(abs(one.blue - other.blue), abs(one.green - other.green), abs(one.red - other.red))


cdef inline bint alike(Colour one, Colour other) noexcept:
    return difference(one, other) <= STEP * chroma_of(one) + NOISE


cdef inline Colour times(Colour colour, int gain) noexcept:
    return Colour(colour.blue * gain, colour.green * gain, colour.red * gain, colour.label)


cdef inline bint same_ink(Colour one, Colour other) noexcept:
    """Whether the two differ only in how much light falls on them."""
    cdef int a = value_of(one), b = value_of(other)
    return difference(times(one, b), times(other, a)) <= TINT * a * b + NOISE * max(a, b)


cdef inline Colour of_hue(double hue, Colour like) noexcept:
    """As bright and as vivid as `like`."""
    cdef int channels[3]
    cdef double sector
    for i in range(3):
        sector = (1 + 2 * i + hue / 60) % 6
        channels[i] = value_of(like) - <int>(chroma_of(like) * min(max(min(sector, 4 - sector), 0.0), 1.0))
    return Colour(channels[0], channels[1], channels[2], 0)


cdef struct Light:
    # Light adds up in a smear, and is about the square of a pixel's level.
    double blue, green, red
    double whole  # the same in every pixel, which asks that the shares of a mixture add up to 1


cdef inline Light light_of(Colour colour, double whole) noexcept:
    return Light(colour.blue * colour.blue, colour.green * colour.green, colour.red * colour.red, whole)


cdef inline double dot(Light one, Light other) noexcept:
    return one.blue * other.blue + one.green * other.green + one.red * other.red + one.whole * other.whole


cdef inline double share_of(Light part, Light mixed) noexcept:
    return dot(part, mixed) / (dot(part, part) + 1)


cdef inline Light less(Light light, double share, Light part) noexcept:
    return Light(
        light.blue - share * part.blue,
        light.green - share * part.green,
        light.red - share * part.red,
        light.whole - share * part.whole,
    )


cdef inline Light without(Light light, Light part) noexcept:
    return less(light, share_of(part, light), part)


@cython.final
@cython.freelist(16)
cdef class Band:
    """Pixels `first` to `last` of one label, and the `chroma` and `saturation` in their middle."""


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
        cdef Colour colour = self.colour(band.middle)
        band.chroma = chroma_of(colour)
        band.saturation = band.chroma / <double>max(value_of(colour), 1)
        return band

    cpdef Band beside(self, Band band, int side, int label):
        """The band with this label that follows on, past the mixed colours of a seam."""
        cdef int gap, end = band.last if side > 0 else band.first
        for gap in range(1, (2 + self.strict + 3 * self.smeared) * self.scan.blur + 2):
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

    cpdef (double, double) unmix(self, Band band, Band outer, int side, double hue) noexcept:
        """Where the band ends, and where the paper does, however they are smeared; NaN at the border.

        Each pixel is split into the band's ink, the next ink and the background, whose shares add up to
        widths. The next ink shows in `outer`, or has this hue if that is `band` itself or too thin to be pure.
        """
        cdef int smear = 3 * self.scan.blur + 1, i
        cdef int end = band.last if side > 0 else band.first, rim = outer.last if side > 0 else outer.first
        cdef int start = end - side * min(smear, (end - band.middle) * side)
        cdef int stop = min(max(rim + side * smear, 0), self.length - 1)
        if 2 * (stop - rim) * side < smear:
            return NAN, NAN
        cdef Colour inside = self.colour(start)
        for _ in range(smear // 2):
            if not self.fades(stop, side):
                break
            stop += 2 * side
        cdef bint pure = outer is not band and outer.size > 2 * self.scan.blur
        cdef double whole = BRIGHTNESS * value_of(inside) * value_of(inside)
        cdef Light ink = light_of(inside, whole), behind = light_of(self.colour(stop), whole), mixed
        cdef Light other = ink
        if not isnan(hue):
            other = light_of(self.colour(outer.middle) if pure else of_hue(hue, inside), whole)
        cdef Light only_other = without(other, ink), only_behind = without(without(behind, ink), only_other)
        cdef double seam = 0, paper = 0, background, second, first
        for i in range(1, (stop - start) * side):
            mixed = light_of(self.colour(start + side * i), whole)
            background = min(max(share_of(only_behind, mixed), 0.0), 1.0)
            mixed = less(mixed, background, behind)
            second = max(share_of(only_other, mixed), 0.0)
            first = max(share_of(ink, less(mixed, second, other)), 0.0)
            paper += 1 - background
            seam += (1 - background) * first / max(first + second, 1e-9)
        return start + (side > 0) + side * seam, start + (side > 0) + side * paper

    cpdef int smeared_ends(self, int start, int end) noexcept:
        """Beyond how many of the two positions colour is still draining away, further out than blur explains."""
        return self.fades(start - self.scan.blur - 1, -1) + self.fades(end + self.scan.blur, 1)

    cdef bint fades(self, int i, int side) noexcept:
        """Whether the colour is still draining away at this pixel."""
        if not 2 <= i < self.length - 2:
            return False
        cdef int before = chroma_of(self.colour(i - 2 * side)), here = chroma_of(self.colour(i))
        return before > here > chroma_of(self.colour(i + 2 * side)) + NOISE

    cpdef double unevenness(self, int first, int last, int aside) noexcept:
        """How much these pixels differ from those `aside` lines to either side, as a share of their chroma."""
        cdef Py_ssize_t stride = self.scan.across if self.upright else self.scan.down
        cdef int limit = (self.scan.width if self.upright else self.scan.height) - 1, i, apart = 0, chroma = 1
        cdef Py_ssize_t shift = stride * max(min(aside, self.at, limit - self.at), 0)
        cdef const unsigned char* pixel
        cdef Colour middle, before, after
        for i in range(max(first, 0), min(last + 1, self.length)):
            pixel = self.origin + i * self.along
            middle, before, after = self.raw(pixel), self.raw(pixel - shift), self.raw(pixel + shift)
            apart += max(difference(before, after), difference(before, middle), difference(middle, after))
            apart -= 2 * <int>NOISE
            chroma += chroma_of(middle)
        return apart / <double>chroma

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

    cdef inline Colour raw(self, const unsigned char* pixel) noexcept:
        return Colour(pixel[0], pixel[self.channel], pixel[2 * self.channel], 0)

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
        cdef Colour colour, sure = self.colour(i), vivid = sure, behind
        cdef bint goes_on
        while 0 <= i < self.length and (i - last) * side <= 2:
            colour = self.colour(i)
            chroma, found = chroma_of(colour), colour.label
            if found == label:
                sure = colour
            elif not found and alike(colour, sure):
                found = label  # Noise has nudged it just out of its class.
            if found != label:
                goes_on = False
            elif self.strict:
                behind = self.colour(last - side * min(self.scan.blur + 1, (last - start) * side))
                goes_on = chroma >= VIVID * recent and alike(colour, behind)
            else:
                goes_on = chroma >= VIVID * recent or (not self.upright and same_ink(colour, vivid))
            if goes_on:
                if chroma >= keep * recent:
                    vivid = colour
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
