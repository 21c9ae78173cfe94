# cython: auto_pickle=False, cdivision=True
"""The efficient rule: remember every move, and between decisions replay them to refit the values."""

import numpy as np

cimport cython
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcmp, memcpy, memset

from fitting cimport Fit, add_visits, correct, fitted_values, novelty
from interpolation cimport Corner, interpolate
from selection cimport best_value, epsilon_greedy
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel

cdef double MAX_REWARD = 1e100  # whose square is still finite
cdef int32_t MAX_SWEEPS = 4     # for one decision; more would only refit a short memory to itself


cdef struct Moment:  # a state, and the move made from it, which led to the next moment
    double reward
    int32_t action   # NO_ACTION if the next moment does not follow from this one
    int32_t terminal


cdef struct Ledger:
    int32_t oldest
    int32_t length
    int32_t cursor   # counts from the oldest moment; replay works down from here
    int32_t owed     # whether a move has been remembered since the last planning
    double moves
    double reward_squares
    double lowest_reward
    double highest_reward


cdef struct Reflection:  # of one axis: the mirror shows `offset + scale * observation[source]`
    int32_t source
    double scale
    double offset
    double unseen


@cython.final
cdef class PlanningKernel(Kernel):
    """Every call that reads the values plans first if planning is owed, so when `plan` is called changes
    only how long the next call takes.
    """

    cdef Fit fit
    cdef public Ledger ledger
    cdef double gamma, epsilon, optimism, trace_decay, horizon
    cdef int32_t replays, capacity, axis_count

    # The memory, a ring. Each moment has a list of corners for each side of the mirror.
    cdef Moment* moments
    cdef double* observations
    cdef Corner* corners
    cdef int32_t* corner_counts
    cdef int32_t sides, most_corners

    cdef Reflection* reflections
    cdef int32_t* mirror_actions
    cdef double* current   # where `action` was chosen
    cdef double* mirrored
    cdef Corner* arrived   # the corners of the observation last evaluated
    cdef int32_t arrived_count

    def __init__(
        self, layout, double[::1] entries, double[::1] visits, memory, mirror, int32_t actions, *,
        alpha, gamma, epsilon, optimism, trace_decay, prior, replays,
    ):
        super().__init__(layout, actions)
        cdef unsigned char[::1] moments = memory.moments.view(np.uint8)
        cdef double[:, ::1] observations = memory.observations
        self.blocks += [entries, visits, moments, observations]
        self.moments, self.observations = <Moment*>&moments[0], &observations[0, 0]
        self.capacity, self.axis_count = observations.shape[0], observations.shape[1]
        # Past this, one move could overshoot in all the layers together.
        step = min(alpha, prior / (2 * len(layout.meshes)))
        self.fit = Fit(actions, step, prior, &entries[0], &visits[0])
        self.gamma, self.epsilon, self.optimism, self.trace_decay = gamma, epsilon, optimism, trace_decay
        self.replays, self.horizon = replays, 1 / max(1 - gamma, 1e-9)

        self.sides = 1 if mirror is None else 2
        self.most_corners = layout.most_corners
        cdef size_t lists = self.capacity * self.sides
        self.corners = <Corner*>self.allocate(lists * self.most_corners * sizeof(Corner))
        self.corner_counts = <int32_t*>self.allocate(lists * sizeof(int32_t))
        # Touch the memory now, so that no decision waits for the system to supply a page of it.
        memset(self.moments, 0, self.capacity * sizeof(Moment))
        memset(self.observations, 0, <size_t>self.capacity * self.axis_count * sizeof(double))
        memset(self.corners, 0, lists * self.most_corners * sizeof(Corner))
        memset(self.corner_counts, 0, lists * sizeof(int32_t))
        self.arrived = <Corner*>self.allocate(self.most_corners * sizeof(Corner))
        self.current = <double*>self.allocate(self.axis_count * sizeof(double))
        self.mirrored = <double*>self.allocate(self.axis_count * sizeof(double))
        self.reflections = <Reflection*>self.allocate(self.axis_count * sizeof(Reflection))
        self.mirror_actions = <int32_t*>self.allocate(actions * sizeof(int32_t))
        if mirror is not None:
            for i, reflection in enumerate(mirror.axes):
                self.reflections[i] = reflection._asdict()
            for i, action in enumerate(mirror.actions):
                self.mirror_actions[i] = action

    def index_memory(self):
        """After the memory and the ledger have been filled from a file. Counts its visits too."""
        for age in range(self.ledger.length):
            self.index(self.slot(age))
            self.count_visits(self.slot(age), 1.0)

    def last_corners(self):
        """Those of the observation last evaluated."""
        return [(self.arrived[i].cell, self.arrived[i].share) for i in range(self.arrived_count)]

    cdef void start(self, const double* observation) noexcept nogil:
        cdef int32_t action
        self.evaluate(observation)
        cdef double bonus = self.optimism * self.stakes()
        for action in range(self.actions):
            self.values[action] += bonus * novelty(&self.fit, self.arrived, self.arrived_count, action)
        self.resume(observation, epsilon_greedy(self.values, self.actions, self.epsilon, &self.rng))

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        if not self.observe(self.current, self.action, reward, observation):
            return False
        # The decision goes first; what this move owes is done by the next `plan`.
        self.ledger.owed = False
        self.start(observation)
        self.ledger.owed = True
        return True

    cdef bint terminate(self, double reward) noexcept nogil:
        return self.truncate(reward, NULL)

    cdef bint truncate(self, double reward, const double* observation) noexcept nogil:
        if not self.observe(self.current, self.action, reward, observation):
            return False
        self.abandon()
        return True

    cdef void resume(self, const double* observation, int32_t action) noexcept nogil:
        memcpy(self.current, observation, self.axis_count * sizeof(double))
        self.action = action

    cdef void evaluate(self, const double* observation) noexcept nogil:
        self.plan()
        self.arrived_count = interpolate(&self.grid, observation, self.arrived)
        fitted_values(&self.fit, self.arrived, self.arrived_count, self.values)

    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil:
        if fabs(reward) > MAX_REWARD:
            return False
        self.plan()
        ledger = &self.ledger
        if not self.awaits_move_from(observation):
            self.append(observation)
        cdef int32_t slot = self.slot(ledger.length - 1)
        self.moments[slot] = Moment(reward, action, following == NULL)
        self.count_visits(slot, 1.0)
        if following != NULL:
            self.append(following)
        ledger.moves += 1
        ledger.reward_squares += reward * reward
        ledger.lowest_reward = min(ledger.lowest_reward, reward)
        ledger.highest_reward = max(ledger.highest_reward, reward)
        ledger.owed = True
        return True

    cdef void plan(self) noexcept nogil:
        ledger = &self.ledger
        if not ledger.owed:
            return
        ledger.owed = False
        cdef int32_t side, run, left = min(self.replays // self.sides, MAX_SWEEPS * ledger.length)
        while left > 0:
            if ledger.cursor == 0:
                ledger.cursor = ledger.length
            run = min(left, ledger.cursor)
            for side in range(self.sides):
                self.replay(side, ledger.cursor - run, ledger.cursor)
            ledger.cursor -= run
            left -= run

    cdef double stakes(self) noexcept nogil:
        """Roughly how far apart the actions' true values may be, at the observation last evaluated.

        A bonus of one size everywhere would drown the small differences far from a reward.
        """
        cdef double squares = self.ledger.reward_squares
        cdef double typical_reward = sqrt(squares / self.ledger.moves) if squares > 0 else 1.0
        return fabs(best_value(self.values, self.actions)) / sqrt(self.horizon) + typical_reward / 2

    cdef void replay(self, int32_t side, int32_t first, int32_t end) noexcept nogil:
        """Q-learning on lambda-returns, from later moments to earlier, so that each is evaluated once."""
        cdef const Moment* moment
        cdef const Corner* corners
        cdef int32_t age, slot, count, action
        cdef double target, error, worth, ahead = 0.0
        # No true value lies outside these, and a fit that is held inside them cannot diverge.
        cdef double lowest = self.ledger.lowest_reward * self.horizon
        cdef double highest = self.ledger.highest_reward * self.horizon
        for age in range(min(end, self.ledger.length - 1), first - 1, -1):
            slot = self.slot(age)
            moment, corners = &self.moments[slot], self.corners_of(slot, side)
            count = self.corner_counts[slot * self.sides + side]
            fitted_values(&self.fit, corners, count, self.values)
            worth = best_value(self.values, self.actions)
            if moment.action != NO_ACTION and age < end:
                action = self.mirror_actions[moment.action] if side else moment.action
                target = moment.reward + (0.0 if moment.terminal else self.gamma * ahead)
                error = target - self.values[action]
                correct(&self.fit, corners, count, action, error)
                worth += self.trace_decay * error
            ahead = min(max(worth, lowest), highest)

    cdef inline int32_t slot(self, int32_t age) noexcept nogil:
        cdef int32_t slot = self.ledger.oldest + age
        return slot if slot < self.capacity else slot - self.capacity

    cdef inline double* observation_of(self, int32_t slot) noexcept nogil:
        return self.observations + <size_t>slot * self.axis_count

    cdef inline Corner* corners_of(self, int32_t slot, int32_t side) noexcept nogil:
        return self.corners + (<size_t>slot * self.sides + side) * self.most_corners

    cdef bint awaits_move_from(self, const double* observation) noexcept nogil:
        if self.ledger.length == 0:
            return False
        cdef int32_t newest = self.slot(self.ledger.length - 1)
        return (
            self.moments[newest].action == NO_ACTION
            and memcmp(self.observation_of(newest), observation, self.axis_count * sizeof(double)) == 0
        )

    cdef void append(self, const double* observation) noexcept nogil:
        if self.ledger.length == self.capacity:
            self.forget_oldest()
        cdef int32_t slot = self.slot(self.ledger.length)
        self.ledger.length += 1
        self.moments[slot] = Moment(0.0, NO_ACTION, False)
        memcpy(self.observation_of(slot), observation, self.axis_count * sizeof(double))
        self.index(slot)

    cdef void forget_oldest(self) noexcept nogil:
        self.count_visits(self.ledger.oldest, -1.0)
        self.ledger.oldest = self.slot(1)
        self.ledger.length -= 1
        self.ledger.cursor = max(self.ledger.cursor - 1, 0)

    cdef void index(self, int32_t slot) noexcept nogil:
        cdef const double* observation = self.observation_of(slot)
        cdef const Reflection* reflection
        cdef int32_t axis
        cdef double value
        self.corner_counts[slot * self.sides] = interpolate(&self.grid, observation, self.corners_of(slot, 0))
        if self.sides == 2:
            for axis in range(self.axis_count):
                reflection = &self.reflections[axis]
                value = observation[reflection.source]
                self.mirrored[axis] = (
                    value if value == reflection.unseen else reflection.offset + reflection.scale * value
                )
            self.corner_counts[2 * slot + 1] = interpolate(&self.grid, self.mirrored, self.corners_of(slot, 1))

    cdef void count_visits(self, int32_t slot, double amount) noexcept nogil:
        cdef int32_t side, count, action = self.moments[slot].action
        if action == NO_ACTION:
            return
        for side in range(self.sides):
            count = self.corner_counts[slot * self.sides + side]
            add_visits(&self.fit, self.corners_of(slot, side), count, action, amount)
            action = self.mirror_actions[action]
