# From one value per action to an action.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from rng cimport Rng, random_below, random_fraction


cdef inline double best_value(const double* values, int32_t actions) noexcept nogil:
    cdef double best = values[0]
    cdef int32_t action
    for action in range(1, actions):
        best = values[action] if values[action] > best else best
    return best


cdef inline int32_t greedy(const double* values, int32_t actions, Rng* rng) noexcept nogil:
    """The best action; each of several equally good ones is equally likely."""
    cdef double best = values[0], runner_up = -INFINITY
    cdef Py_ssize_t action, chosen = 0
    cdef int32_t ties = 0, skip
    for action in range(1, actions):
        # Arithmetic in place of a branch, which would be mispredicted on most calls.
        chosen = max(chosen, action & -<Py_ssize_t>(values[action] > best))
        runner_up = max(runner_up, min(values[action], best))
        best = max(values[action], best)
    if runner_up < best:
        return chosen
    for action in range(actions):
        ties += values[action] >= best
    skip = random_below(rng, ties)
    chosen = -1
    while skip >= 0:
        chosen += 1
        skip -= values[chosen] == best
    return chosen


cdef inline int32_t epsilon_greedy(
    const double* values, int32_t actions, double epsilon, Rng* rng
) noexcept nogil:
    if random_fraction(rng) < epsilon:
        return random_below(rng, actions)
    return greedy(values, actions, rng)
