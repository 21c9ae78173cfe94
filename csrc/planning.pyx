# cython: auto_pickle=False, cdivision=True
"""The efficient rule: remember every move, and between decisions replay them to refit the values."""

import numpy as np

cimport cython
from libc.math cimport fabs, pow, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcmp, memcpy, memset

from fitting cimport Fit, add_visits, correct, fitted_values, novelty
from interpolation cimport Corner, interpolate
from selection cimport best_value, epsilon_greedy
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel

cdef double MAX_REWARD = 1e100  # whose square is still finite
cdef int32_t MAX_SWEEPS = 4     # for one decision; more would only refit a short memory to itself
cdef double NEVER = 2.0**53     # in steps; a stored ledger cannot hold infinity
cdef double FREE_MOVES = 100    # before searching costs anything; a task of lasting has ended twice by then

# Tuned together, on the tasks of benchmarks/efficient.py.
cdef double BASELINE_SPREADS = 0.3  # above the mean reward, so that untried places look a little better
cdef double RESTLESSNESS = 0.03     # how fast the bonus grows while no episode has terminated
cdef double PERSISTENCE = 1.5       # the weight of the last action's bonus
cdef double DETERRED_ROOT = sqrt(10), MAX_ROOT = 10  # of the horizon, which is vast if gamma is near 1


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
    # Of the rewards that did not end an episode: their count, their mean, and their squares about it.
    double running_moves
    double running_mean
    double running_squares
    double steps             # of the open episode
    double longest_run       # the most steps after which an episode has not terminated
    double shortest_episode  # the fewest after which one has


cdef struct Reflection:  # of one axis: the mirror shows `offset + scale * observation[source]`
    int32_t source
    double scale
    double offset
    double unseen


@cython.final
cdef class PlanningKernel(Kernel):
    """Every call that reads the values plans first if planning is owed, so when `plan` is called changes
    only how long the next call takes.

    While all episodes terminate at the same step, or none does, adding a constant to the rewards changes
    no policy's rank. The entries are then fitted to the rewards less a baseline that moves with them.
    """

    cdef Fit fit
    cdef public Ledger ledger
    cdef double gamma, epsilon, optimism, trace_decay, horizon
    cdef int32_t replays, capacity, axis_count
    cdef size_t entry_count

    cdef double baseline
    cdef readonly double level  # what the baseline adds to every value
    # Whether all rewards so far are alike, and so teach nothing. Each move is then fitted as if it cost 1,
    # which makes the places that have not been tried look best.
    cdef readonly bint searching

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

        self.entry_count = entries.shape[0]
        self.ledger.shortest_episode, self.searching = NEVER, True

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
        self.set_baseline()
        for age in range(self.ledger.length):
            self.index(self.slot(age))
            self.count_visits(self.slot(age), 1.0)

    @property
    def ends_on_time(self):
        """Whether episodes terminate, and all at one step. The values then lack the steps that are left."""
        return self.has_fixed_length() and self.ledger.shortest_episode != NEVER

    def last_corners(self):
        """Those of the observation last evaluated."""
        return [(self.arrived[i].cell, self.arrived[i].share) for i in range(self.arrived_count)]

    cdef void start(self, const double* observation) noexcept nogil:
        self.ledger.steps = 0
        self.plan()
        self.choose(observation, NO_ACTION)

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        cdef int32_t last_action = self.action
        if not self.truncate(reward, observation):
            return False
        # The decision goes first; what this move owes is done by the next `plan`.
        self.choose(observation, last_action)
        return True

    cdef bint terminate(self, double reward) noexcept nogil:
        return self.truncate(reward, NULL)

    cdef bint truncate(self, double reward, const double* observation) noexcept nogil:
        if not self.remember(self.current, self.action, reward, observation):
            return False
        ledger = &self.ledger
        ledger.steps += 1
        if observation == NULL:
            ledger.shortest_episode = min(ledger.shortest_episode, ledger.steps)
        else:
            ledger.longest_run = max(ledger.longest_run, ledger.steps)
        self.abandon()
        return True

    cdef void resume(self, const double* observation, int32_t action) noexcept nogil:
        memcpy(self.current, observation, self.axis_count * sizeof(double))
        self.action = action

    cdef void evaluate(self, const double* observation) noexcept nogil:
        cdef int32_t action
        self.plan()
        self.look_up(observation)
        for action in range(self.actions):
            self.values[action] = self.level + (0.0 if self.searching else self.values[action])

    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil:
        if not self.remember(observation, action, reward, following):
            return False
        if following == NULL:  # Nothing says how long that episode was, so take the lengths to differ.
            self.ledger.shortest_episode = min(self.ledger.shortest_episode, 1.0)
            self.ledger.longest_run = max(self.ledger.longest_run, 1.0)
        return True

    cdef void plan(self) noexcept nogil:
        ledger = &self.ledger
        if not ledger.owed:
            return
        ledger.owed = False
        cdef bint was_searching = self.searching
        cdef double only_reward = self.baseline
        self.set_baseline()
        if was_searching and not self.searching:
            # Each move so far has cost this much, and not 1.
            self.rescale(self.baseline - only_reward)
        cdef int32_t side, run, left = min(self.replays // self.sides, MAX_SWEEPS * ledger.length)
        while left > 0:
            if ledger.cursor == 0:
                ledger.cursor = ledger.length
            run = min(left, ledger.cursor)
            for side in range(self.sides):
                self.replay(side, ledger.cursor - run, ledger.cursor)
            ledger.cursor -= run
            left -= run

    cdef inline void look_up(self, const double* observation) noexcept nogil:
        self.arrived_count = interpolate(&self.grid, observation, self.arrived)
        fitted_values(&self.fit, self.arrived, self.arrived_count, self.values)

    cdef void choose(self, const double* observation, int32_t last_action) noexcept nogil:
        self.look_up(observation)
        cdef double best = best_value(self.values, self.actions), bonus = self.optimism * self.stakes(best)
        # Where moves cost, a shorter way is found by keeping an action up, and seldom by dithering.
        cdef bint persists = best < 0 and not self.has_fixed_length() and not self.is_from_first_release()
        cdef int32_t action, favoured = last_action if persists else NO_ACTION
        cdef double weight
        for action in range(self.actions):
            weight = PERSISTENCE * bonus if action == favoured else bonus
            self.values[action] += weight * novelty(&self.fit, self.arrived, self.arrived_count, action)
        self.resume(observation, epsilon_greedy(self.values, self.actions, self.epsilon, &self.rng))

    cdef double stakes(self, double best) noexcept nogil:
        """Roughly how far apart the actions' true values may be, where the best is fitted at `best`.

        A bonus of one size everywhere would drown the small differences far from a reward.
        """
        ledger = &self.ledger
        cdef double root = sqrt(self.horizon), stakes
        if self.searching:  # What there is to gain over paying for ever.
            return fabs(best + self.horizon) / root * min(MAX_ROOT / root, 1.0) + 0.5
        if self.has_fixed_length():
            # A policy that has settled for a small reward has values near 0, so the rewards count too:
            # those on the way by their spread, and a final one by its share of a short episode.
            stakes = fabs(best) / root + min(root, MAX_ROOT) * self.spread() / 2
            stakes += (ledger.highest_reward - ledger.lowest_reward) / (2 * min(ledger.shortest_episode, 4.0))
            if ledger.shortest_episode == NEVER:  # There may be a goal that it has yet to find.
                stakes *= sqrt(1 + RESTLESSNESS * ledger.length / self.horizon)
            return stakes
        if best > 0 and not self.is_from_first_release():
            root = min(root, DETERRED_ROOT)  # Untried places are worth 0, which deters it from them.
        stakes = fabs(best) / root
        return stakes + (sqrt(ledger.reward_squares / ledger.moves) if ledger.reward_squares > 0 else 1.0) / 2

    cdef inline double spread(self) noexcept nogil:
        return sqrt(self.ledger.running_squares / max(self.ledger.running_moves, 1.0))

    cdef bint remember(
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
        cdef double surprise = reward - ledger.running_mean
        if following != NULL:
            self.append(following)
            ledger.running_moves += 1
            ledger.running_mean += surprise / ledger.running_moves
            ledger.running_squares += surprise * (reward - ledger.running_mean)
        ledger.lowest_reward = min(ledger.lowest_reward, reward) if ledger.moves else reward
        ledger.highest_reward = max(ledger.highest_reward, reward) if ledger.moves else reward
        ledger.moves += 1
        ledger.reward_squares += reward * reward
        ledger.owed = True
        return True

    cdef inline bint has_fixed_length(self) noexcept nogil:
        return self.ledger.longest_run < self.ledger.shortest_episode

    cdef inline bint is_from_first_release(self) noexcept nogil:
        """Such a learner explores as it began, so that its recordings replay."""
        return self.ledger.shortest_episode == 0

    cdef void set_baseline(self) noexcept nogil:
        """Final rewards are left out of it, so that a task that pays only at its end keeps its values."""
        ledger = &self.ledger
        self.searching = self.has_fixed_length() and ledger.lowest_reward == ledger.highest_reward
        if not self.has_fixed_length():
            self.baseline = self.level = 0.0
            return
        if ledger.running_moves:
            self.baseline = ledger.running_mean + BASELINE_SPREADS * self.spread()
        else:
            self.baseline = ledger.highest_reward
        self.level = self.baseline * self.discounted_length()

    cdef double discounted_length(self) noexcept nogil:
        cdef double steps = self.ledger.shortest_episode
        if steps == NEVER:
            return self.horizon
        return steps if self.gamma == 1 else (1 - pow(self.gamma, steps)) / (1 - self.gamma)

    cdef void rescale(self, double factor) noexcept nogil:
        cdef size_t i
        for i in range(self.entry_count):
            if self.fit.entries[i]:  # A page that is only read takes no memory.
                self.fit.entries[i] *= factor

    cdef void replay(self, int32_t side, int32_t first, int32_t end) noexcept nogil:
        """Q-learning on lambda-returns, from later moments to earlier, so that each is evaluated once."""
        cdef const Moment* moment
        cdef const Corner* corners
        cdef int32_t age, slot, count, action
        cdef double target, error, worth, ahead = 0.0
        cdef double baseline = self.baseline, cost = self.searching and self.ledger.moves >= FREE_MOVES
        # No true value lies outside these, and a fit that is held inside them cannot diverge.
        cdef double lowest = min(self.ledger.lowest_reward - baseline - cost, 0.0) * self.horizon
        cdef double highest = max(self.ledger.highest_reward - baseline, 0.0) * self.horizon
        for age in range(min(end, self.ledger.length - 1), first - 1, -1):
            slot = self.slot(age)
            moment, corners = &self.moments[slot], self.corners_of(slot, side)
            count = self.corner_counts[slot * self.sides + side]
            fitted_values(&self.fit, corners, count, self.values)
            worth = best_value(self.values, self.actions)
            if moment.action != NO_ACTION and age < end:
                action = self.mirror_actions[moment.action] if side else moment.action
                target = moment.reward - baseline - cost + (0.0 if moment.terminal else self.gamma * ahead)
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
