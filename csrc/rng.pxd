# SplitMix64: one word of state, so it is cheap to save or roll back, and the same on every processor.

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef struct Rng:
    uint64_t state


cdef inline uint64_t random_bits(Rng* rng) noexcept nogil:
    rng.state += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = rng.state
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline Rng spawn(Rng* parent) noexcept nogil:
    """A stream that starts at an unrelated point of the cycle."""
    return Rng(random_bits(parent))


cdef inline double random_fraction(Rng* rng) noexcept nogil:
    """Uniform on [0, 1)."""
    return <double>(random_bits(rng) >> 11) * (1.0 / 9007199254740992.0)


cdef inline int32_t random_below(Rng* rng, uint32_t count) noexcept nogil:
    """Exactly uniform on 0 .. count - 1, by Lemire's multiply and reject."""
    cdef uint64_t product
    while True:
        product = (random_bits(rng) >> 32) * count
        if <uint32_t>product >= count or <uint32_t>product >= <uint32_t>(~count + 1) % count:
            return <int32_t>(product >> 32)
