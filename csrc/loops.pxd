# Notices that a greedy policy is going round in a loop, and takes it on a detour.
#
# A move that pays less than (1 - gamma) times its state's value must lead to a higher value. A policy is
# in a loop when its moves fall short like that, yet its actions repeat and its values come round again.
# One that holds a position, and is paid what its values promise, is left alone.

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset
from selection cimport best_value


cdef enum:
    NO_DETOUR = -1
    LONGEST_LAP = 24
    PATIENCE = 16      # decisions that repeat the lap before, or a whole lap if that is longer
    DETOUR = 6         # decisions
    HISTORY = 64       # a power of two, above twice the longest lap


cdef struct Decision:
    int32_t action
    double value
    double shortfall   # of all the episode's moves before it


cdef struct Loops:
    int32_t actions
    double gamma
    int32_t* tries     # for each action, the episode's loops and detours that have used it
    int64_t count
    Decision[HISTORY] history
    int32_t[LONGEST_LAP + 1] repeats  # by the length of the lap
    int32_t detour
    int64_t detour_end
    double allowance   # what the loop has cost, and so the most that a detour may give up in value


cdef inline void forget_loops(Loops* loops) noexcept nogil:
    loops.count = loops.detour_end = 0
    memset(loops.repeats, 0, sizeof(loops.repeats))
    memset(loops.tries, 0, loops.actions * sizeof(int32_t))


cdef inline int32_t detour_at(Loops* loops, const double* values, double reward) noexcept nogil:
    """The action to take in place of the greedy one, or NO_DETOUR. `reward` is that of the move before."""
    cdef Decision now = Decision(0, best_value(values, loops.actions), 0.0)
    while values[now.action] < now.value:
        now.action += 1
    if loops.count:
        now.shortfall = ago(loops, 1).shortfall + (1 - loops.gamma) * ago(loops, 1).value - reward
    cdef int32_t lap = lap_ending_in(loops, &now) if loops.count >= loops.detour_end else 0
    if lap:
        begin_detour(loops, values, &now, lap)
    cdef bint turns_off = loops.count < loops.detour_end and can_afford(loops, values, &now, loops.detour)
    if turns_off:
        now.action = loops.detour
    ago(loops, 0)[0] = now
    loops.count += 1
    return now.action if turns_off else NO_DETOUR


cdef inline Decision* ago(Loops* loops, int32_t decisions) noexcept nogil:
    return &loops.history[(loops.count - decisions) & (HISTORY - 1)]


cdef inline int32_t lap_ending_in(Loops* loops, const Decision* now) noexcept nogil:
    """The length of the lap, or 0 if there is no loop."""
    cdef const Decision* then
    cdef int32_t lap
    for lap in range(1, min(loops.count, LONGEST_LAP) + 1):
        then = ago(loops, lap)
        # The value has moved by less than one of the lap's moves should have raised it.
        if then.action != now.action or lap * fabs(now.value - then.value) >= now.shortfall - then.shortfall:
            loops.repeats[lap] = 0
            continue
        loops.repeats[lap] += 1
        if loops.repeats[lap] >= max(lap, PATIENCE):
            return lap
    return 0


cdef inline bint can_afford(
    const Loops* loops, const double* values, const Decision* now, int32_t action
) noexcept nogil:
    return values[action] > now.value - loops.allowance


cdef inline void begin_detour(
    Loops* loops, const double* values, const Decision* now, int32_t lap
) noexcept nogil:
    """Holds to the least tried of the actions that it can afford, and of those the best."""
    cdef int32_t action, back, chosen = now.action
    cdef int32_t* tries = loops.tries
    loops.allowance = now.shortfall - ago(loops, loops.repeats[lap] + lap - 1).shortfall
    for back in range(1, lap + 1):
        tries[ago(loops, back).action] += 1
    for action in range(loops.actions):
        if not can_afford(loops, values, now, action) or tries[action] > tries[chosen]:
            continue
        if tries[action] < tries[chosen] or values[action] > values[chosen]:
            chosen = action
    tries[chosen] += 1
    loops.detour, loops.detour_end = chosen, loops.count + DETOUR
    memset(loops.repeats, 0, sizeof(loops.repeats))
