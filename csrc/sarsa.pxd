# Episodes of SARSA on the combined value. Nothing here touches Python or checks its input.
#
# The caller writes an observation into `arrived.observation`, then calls. A function that
# returns False has refused an update that would overflow, and has changed nothing.

from libc.stdint cimport int32_t
from mesh cimport Grid, locate
from rng cimport Rng
from selection cimport best_value, epsilon_greedy
from td cimport Tables, combined_values, move_towards


cdef enum:
    NO_ACTION = -1


cdef struct State:
    double* observation
    int32_t* cells


cdef struct Sarsa:
    Grid grid
    Tables tables
    double gamma
    double epsilon
    Rng rng
    int32_t action  # the one that awaits its reward; NO_ACTION between episodes
    State current   # where that action was chosen
    State arrived   # scratch
    double* values  # scratch, one for each action


cdef inline void evaluate(Sarsa* sarsa) noexcept nogil:
    """Fills in the cells and the values of the observation that has arrived."""
    locate(&sarsa.grid, sarsa.arrived.observation, sarsa.arrived.cells)
    combined_values(&sarsa.tables, sarsa.arrived.cells, sarsa.values)


cdef inline void advance(Sarsa* sarsa, int32_t action) noexcept nogil:
    sarsa.current, sarsa.arrived = sarsa.arrived, sarsa.current
    sarsa.action = action


cdef inline void start(Sarsa* sarsa) noexcept nogil:
    evaluate(sarsa)
    advance(sarsa, epsilon_greedy(sarsa.values, sarsa.tables.actions, sarsa.epsilon, &sarsa.rng))


cdef inline bint step(Sarsa* sarsa, double reward) noexcept nogil:
    cdef Rng rng = sarsa.rng  # a copy, so that a refused step draws nothing
    evaluate(sarsa)
    cdef int32_t action = epsilon_greedy(sarsa.values, sarsa.tables.actions, sarsa.epsilon, &rng)
    cdef double target = reward + sarsa.gamma * sarsa.values[action]
    if not move_towards(&sarsa.tables, sarsa.current.cells, sarsa.action, target):
        return False
    sarsa.rng = rng
    advance(sarsa, action)
    return True


cdef inline bint terminate(Sarsa* sarsa, double reward) noexcept nogil:
    if not move_towards(&sarsa.tables, sarsa.current.cells, sarsa.action, reward):
        return False
    sarsa.action = NO_ACTION
    return True


cdef inline double greedy_target(Sarsa* sarsa, double reward) noexcept nogil:
    """Q-learning's target for a move to the observation that has arrived."""
    evaluate(sarsa)
    return reward + sarsa.gamma * best_value(sarsa.values, sarsa.tables.actions)


cdef inline bint learn_off_policy(Sarsa* sarsa, int32_t action, double target) noexcept nogil:
    """Updates `action` at the observation that has arrived, leaving the episode as it is."""
    locate(&sarsa.grid, sarsa.arrived.observation, sarsa.arrived.cells)
    return move_towards(&sarsa.tables, sarsa.arrived.cells, action, target)
