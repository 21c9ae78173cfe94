# How the partner reacts. Its move in one step is a push from the robot and a drift of its own:
#
#     move = direction from the robot * push(distance) + direction to the goal * drift(goal distance)
#
# Both are complex, so each turns as well as scales: a partner that veers has a push with an angle.
# Both are interpolated between nodes, whose weights are fitted by ridge regression.

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset
from nodes cimport Between, Nodes, between, mix, share_of
from plane cimport scaled, size, squared
from ridge cimport MAX_FEATURES, Ridge, add_sample, copy_samples, predict, solve


cdef enum:
    # At the farthest distances the push is held at 0. Noise there would look like progress for no effort.
    UNFELT_NODES = 2  # UNFELT_NODES in learning/partner_model.py
    RECENT_MOVES = 20
    ENOUGH_EVIDENCE = 20


cdef struct Changes:  # a CUSUM test of whether the recent moves predict better than all the moves
    double variance
    double evidence
    int32_t count


cdef struct Reaction:
    Nodes distances
    Nodes goal_distances
    double memory  # in moves
    Ridge fit      # the push's weights, and then the drift's
    Ridge recent
    Changes changes


cdef inline double complex weight_at(const double complex* weights, Between place) noexcept nogil:
    return scaled(weights[place.node], 1 - place.share) + scaled(weights[place.node + 1], place.share)


cdef inline double complex push_at(const Reaction* reaction, Between distance) noexcept nogil:
    return weight_at(reaction.fit.weights, distance)


cdef inline double drift_at(const Reaction* reaction, double goal_distance) noexcept nogil:
    """Towards the goal. The part across is mostly chance, and a plan would wait for it to help."""
    cdef Between place = between(&reaction.goal_distances, goal_distance)
    return weight_at(reaction.fit.weights + reaction.distances.count, place).real


@cython.cdivision(True)
cdef inline double novelty(const Reaction* reaction, int32_t node) noexcept nogil:
    """About 1 / the moves seen at a distance."""
    if node >= reaction.distances.count - UNFELT_NODES:
        return 0.0
    return 1 / (1 + reaction.fit.sums[node * (reaction.fit.count + 1)].real)


@cython.cdivision(True)
cdef inline void add_move(
    Reaction* reaction, double complex sight, double complex goal, double goal_distance, double complex move,
    double weight,
) noexcept nogil:
    """`sight` leads from the robot to the partner, and `goal` is a direction. `refit` uses the move."""
    cdef double complex[MAX_FEATURES] features
    cdef double distance = max(size(sight), 1e-9)
    cdef Between near = between(&reaction.distances, distance)
    cdef Between far = between(&reaction.goal_distances, goal_distance)
    cdef int32_t upper, pushes = reaction.distances.count
    cdef double root = sqrt(weight)
    sight, goal, move = scaled(sight, root), scaled(goal, root), scaled(move, root)
    memset(features, 0, sizeof(features))
    for upper in range(2):
        if near.node + upper < pushes - UNFELT_NODES:
            features[near.node + upper] = scaled(sight, share_of(near, upper) / distance)
        features[pushes + far.node + upper] = scaled(goal, share_of(far, upper))
    cdef double error = squared(move - predict(&reaction.fit, features))
    cdef double recent_error = squared(move - predict(&reaction.recent, features))
    add_sample(&reaction.fit, features, move, 1 - 1 / reaction.memory)
    add_sample(&reaction.recent, features, move, 1 - 1.0 / RECENT_MOVES)
    if has_changed(&reaction.changes, error, recent_error):
        copy_samples(&reaction.fit, &reaction.recent)


@cython.cdivision(True)
cdef inline bint has_changed(Changes* changes, double error, double recent_error) noexcept nogil:
    changes.variance = max(mix(changes.variance, error, 0.01), 1e-12)
    # The cap keeps one wild sighting from counting for much.
    changes.evidence = max(0.0, changes.evidence + min((error - recent_error) / changes.variance, 2.0) - 0.25)
    if changes.evidence < ENOUGH_EVIDENCE:
        return False
    changes.evidence = 0.0
    changes.count += 1
    return True


cdef inline void refit(Reaction* reaction) noexcept nogil:
    solve(&reaction.fit)
    solve(&reaction.recent)
