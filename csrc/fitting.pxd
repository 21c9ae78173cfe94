# Fits layered, interpolated meshes to remembered moves, by ridge regression a move at a time.
#
# A cell's row has an entry for each action and then one for the state itself. What all the actions have
# in common goes to that last one, so a rarely tried action starts from the state's value and not from 0.

from interpolation cimport Corner
from libc.stdint cimport int32_t


cdef struct Fit:
    int32_t actions
    double step      # the share of its error that an entry loses in one sweep of the memory
    double prior     # how many moves' worth of evidence that an entry is 0
    double* entries
    double* visits   # laid out like the entries: the remembered moves' shares in each


cdef inline void fitted_values(
    const Fit* fit, const Corner* corners, int32_t count, double* values
) noexcept nogil:
    cdef const double* entries = fit.entries
    cdef double state = 0.0, first, second
    cdef int32_t i, action
    for i in range(count):
        state += corners[i].share * entries[corners[i].cell + fit.actions]
    # Two at a time, in registers. An odd action out shares its turn with the state's entry.
    for action in range(0, fit.actions, 2):
        first = second = state
        for i in range(count):
            first += corners[i].share * entries[corners[i].cell + action]
            second += corners[i].share * entries[corners[i].cell + action + 1]
        values[action] = first
        if action + 1 < fit.actions:
            values[action + 1] = second


cdef inline double novelty(const Fit* fit, const Corner* corners, int32_t count, int32_t action) noexcept nogil:
    """About 1 / visits, summed over the layers, so that the finest decides."""
    cdef double total = 0.0
    cdef int32_t i
    for i in range(count):
        total += corners[i].share / (fit.visits[corners[i].cell + action] + fit.prior)
    return total


cdef inline void add_visits(
    Fit* fit, const Corner* corners, int32_t count, int32_t action, double amount
) noexcept nogil:
    cdef int32_t i
    for i in range(count):
        fit.visits[corners[i].cell + action] += amount * corners[i].share
        fit.visits[corners[i].cell + fit.actions] += amount * corners[i].share


cdef inline void correct(
    Fit* fit, const Corner* corners, int32_t count, int32_t action, double error
) noexcept nogil:
    """Steps shrink with visits, so an entry settles at the mean over its moves, however noisy they are."""
    cdef double step = fit.step, prior = fit.prior, inverse
    cdef double* entries = fit.entries
    cdef const double* visits = fit.visits
    cdef int32_t i, own, shared
    for i in range(count):
        own, shared = corners[i].cell + action, corners[i].cell + fit.actions
        inverse = 1 / (visits[own] + prior)
        entries[own] += step * corners[i].share * inverse * (error - prior * inverse * entries[own])
        entries[shared] += step * corners[i].share / (visits[shared] + prior) * error
