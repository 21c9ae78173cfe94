# Ridge regression on complex numbers, which forgets old samples.

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy
from plane cimport scaled


cdef enum:
    MAX_FEATURES = 16


cdef struct Ridge:
    int32_t count
    const double* penalty    # count rows: the prior's part of XᴴX, which is positive definite
    double complex* sums     # count + 1 rows: the lower triangle of XᴴX, then Xᴴy
    double complex* weights


cdef inline double complex predict(const Ridge* fit, const double complex* features) noexcept nogil:
    cdef double complex total = 0
    cdef int32_t i
    for i in range(fit.count):
        total += features[i] * fit.weights[i]
    return total


cdef inline void add_sample(
    Ridge* fit, const double complex* features, double complex target, double keep
) noexcept nogil:
    cdef int32_t i, j, n = fit.count
    cdef double complex feature
    for i in range(n):
        feature = features[i]
        feature = feature.conjugate()
        for j in range(i + 1):
            fit.sums[i * n + j] = scaled(fit.sums[i * n + j], keep) + feature * features[j]
        fit.sums[n * n + i] = scaled(fit.sums[n * n + i], keep) + feature * target


cdef inline void copy_samples(Ridge* fit, const Ridge* source) noexcept nogil:
    memcpy(fit.sums, source.sums, (fit.count + 1) * fit.count * sizeof(double complex))


@cython.cdivision(True)
cdef inline void solve(Ridge* fit) noexcept nogil:
    """Sets the weights from the sums, by Cholesky's method."""
    cdef double complex[MAX_FEATURES][MAX_FEATURES] lower
    cdef double[MAX_FEATURES] inverse  # of its diagonal
    cdef double complex rest
    cdef double complex* weights = fit.weights
    cdef int32_t i, j, k, n = fit.count
    for i in range(n):
        for j in range(i + 1):
            rest = fit.sums[i * n + j] + fit.penalty[i * n + j]
            for k in range(j):
                rest -= lower[i][k] * lower[j][k].conjugate()
            if j < i:
                lower[i][j] = scaled(rest, inverse[j])
        inverse[i] = 1 / sqrt(rest.real)
        rest = fit.sums[n * n + i]
        for k in range(i):
            rest -= lower[i][k] * weights[k]
        weights[i] = scaled(rest, inverse[i])
    for i in reversed(range(n)):
        rest = weights[i]
        for k in range(i + 1, n):
            rest -= lower[k][i].conjugate() * weights[k]
        weights[i] = scaled(rest, inverse[i])
