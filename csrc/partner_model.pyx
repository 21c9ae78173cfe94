# cython: auto_pickle=False, cdivision=True
# distutils: define_macros=CYTHON_CCOMPLEX=0
"""The model rule: fit how the partner reacts, and between decisions plan on that by value iteration.

Places are complex numbers, in a frame with the partner at 0 and the robot on the negative real axis.
A value is the partner's discounted progress to the goal, in strides of the robot.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, remainder
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from nodes cimport MAX_NODES, Between, Nodes, between, last, mix, nodes_at, share_of
from plane cimport angle_of, direction, scaled, size
from reaction cimport Reaction, add_move, drift_at, novelty, push_at, refit
from ridge cimport Ridge
from selection cimport epsilon_greedy
from tlrl_embedded._core.kernel cimport Kernel


cdef enum:
    ANGLES = 16  # nodes of the goal's angle, round the whole circle

cdef double NOT_SEEN = -999.0
GOAL_ANGLES, UNSEEN = ANGLES, NOT_SEEN

cdef double DEGREE = M_PI / 180
cdef double LOSING_SIGHT = 0.7     # what it costs, in strides
cdef double REHEARSAL_WORTH = 5.0  # in real moves
cdef double MOTION_MEMORY = 50.0   # moves from one node
cdef double LONGEST_MOVE = 3.0     # strides; more is a false sighting, or a jump of the odometry
cdef double STILL = 0.25           # strides; less is no move
cdef double PATIENCE = 5.0         # moves that change nothing, before the robot starts to back off
cdef double MOST_STALLED = 15.0
cdef double FADING = 0.2           # the share of a person's feedback that each repeat of the move wears off


cdef struct Observation:  # the axes in learning/partner_model.py
    double distance
    double bearing
    double goal_angle
    double goal_distance
    double x
    double y
    double heading


cdef struct Move:  # the robot's, in one action
    double complex shift
    double turn
    double lost    # the chance that the partner is then out of sight
    double trials  # the real moves that have corrected it


cdef struct Outcome:  # what follows from an action, wherever the goal is
    double complex robot
    double heading
    double complex push
    double reward


cdef struct Cell:  # the four nodes around a point of a table
    int32_t[4] rows
    double[4] shares


@cython.final
cdef class ModelKernel(Kernel):
    """Every call that reads the values plans first if planning is owed, so when `plan` is called changes
    only how long the next call takes.
    """

    cdef Reaction reaction
    cdef Nodes bearings
    cdef Move* moves         # by distance, bearing and action
    cdef double* planned     # by distance, bearing and goal angle
    cdef double* feedback    # by distance, goal angle and action
    cdef double complex[ANGLES] goals
    cdef double[MAX_NODES] bonuses
    cdef double gamma, epsilon, optimism, stride, per_stride
    cdef int32_t search, scout
    cdef Observation current  # where `action` was chosen
    cdef bint owed
    cdef public double stalled  # about how many moves in a row have changed nothing

    def __init__(
        self, layout, motion, goal_distances, double[:, ::1] penalty, state, search, scout, *,
        gamma, epsilon, optimism, memory,
    ):
        cdef double[:, :, :, ::1] moves = state.moves
        cdef double[:, :, ::1] planned = state.planned, feedback = state.feedback
        cdef double[:, :, :, ::1] sums = state.sums
        super().__init__(layout, moves.shape[2])
        self.blocks += [moves, planned, feedback, sums, penalty]
        self.moves = <Move*>&moves[0, 0, 0, 0]
        self.planned, self.feedback = &planned[0, 0, 0], &feedback[0, 0, 0]
        self.gamma, self.epsilon, self.optimism = gamma, epsilon, optimism
        self.stride, self.per_stride = motion.stride, 1 / motion.stride
        self.search, self.scout = search, scout
        self.bearings = nodes_at(motion.bearings)
        self.reaction.distances = nodes_at(motion.distances)
        self.reaction.goal_distances = nodes_at(goal_distances)
        self.reaction.memory = memory
        self.reaction.fit = self.new_fit(penalty, sums[0])
        self.reaction.recent = self.new_fit(penalty, sums[1])
        self.reaction.changes.variance = (self.stride / 8) ** 2
        for i in range(ANGLES):
            self.goals[i] = direction(2 * M_PI * i / ANGLES)
        self.refit()

    cdef Ridge new_fit(self, double[:, ::1] penalty, double[:, :, ::1] sums):
        cdef int32_t count = sums.shape[1]
        weights = <double complex*>self.allocate(count * sizeof(double complex))
        return Ridge(count, &penalty[0, 0], <double complex*>&sums[0, 0, 0], weights)

    @property
    def changes(self):
        return self.reaction.changes

    @changes.setter
    def changes(self, changes):
        self.reaction.changes = changes

    def weights(self):
        self.plan()
        fit = self.reaction.fit
        return [complex(fit.weights[i].real, fit.weights[i].imag) for i in range(fit.count)]

    def replan(self, int32_t sweeps):
        """After the state has been filled from elsewhere."""
        self.refit()
        for _ in range(sweeps):
            self.sweep()

    def add_feedback(self, const double[::1] observation, int32_t action, double amount):
        """Moves the action's value at the observation by `amount`."""
        cdef const Observation* seen = <const Observation*>&observation[0]
        if not sees_both(seen):
            return
        self.plan()
        cdef Cell cell = self.feedback_cell(seen)
        squares = sum([share * share for share in cell.shares])
        for i in range(4):
            self.feedback[cell.rows[i] + action] += amount * cell.shares[i] / squares

    def feedback_at(self, const double[::1] observation):
        cdef const Observation* seen = <const Observation*>&observation[0]
        return [self.feedback_for(seen, action) if sees_both(seen) else 0.0 for action in range(self.actions)]

    cdef void start(self, const double* observation) noexcept nogil:
        cdef const Observation* seen = <const Observation*>observation
        self.evaluate(observation)
        if self.stalled > PATIENCE and sees_both(seen):
            self.favour_retreat(seen)
        self.resume(observation, epsilon_greedy(self.values, self.actions, self.epsilon, &self.rng))

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        self.observe(<const double*>&self.current, self.action, reward, observation)
        # The decision goes first; what this move owes is done by the next `plan`.
        self.owed = False
        self.start(observation)
        self.owed = True
        return True

    cdef bint terminate(self, double reward) noexcept nogil:
        return self.truncate(reward, NULL)

    cdef bint truncate(self, double reward, const double* observation) noexcept nogil:
        self.observe(<const double*>&self.current, self.action, reward, observation)
        self.abandon()
        return True

    cdef void resume(self, const double* observation, int32_t action) noexcept nogil:
        self.current, self.action = (<const Observation*>observation)[0], action

    cdef void evaluate(self, const double* observation) noexcept nogil:
        """Looks one action ahead from the observation itself, which is finer than the mesh."""
        cdef const Observation* seen = <const Observation*>observation
        cdef int32_t action
        self.plan()
        if not sees_both(seen):
            for action in range(self.actions):
                self.values[action] = action == (self.scout if sees_partner(seen) else self.search)
            return
        # Past the last node no action would seem to bring the partner nearer.
        cdef double distance = min(seen.distance, 0.9 * last(&self.reaction.distances))
        cdef double goal_distance = min(seen.goal_distance, last(&self.reaction.goal_distances))
        # Right by the goal, the way to it would swing round with every small move.
        goal_distance = max(goal_distance, 2 * self.stride)
        cdef double complex goal = direction(radians(seen.goal_angle))
        cdef double drift = drift_at(&self.reaction, seen.goal_distance)
        cdef Cell cell = self.motion_cell(seen)
        cdef Outcome outcome
        for action in range(self.actions):
            outcome = self.outcome_of(self.move_at(&cell, action), distance, radians(seen.bearing))
            self.values[action] = self.value_of(&outcome, goal, goal_distance, drift)
            self.values[action] += self.feedback_for(seen, action)

    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil:
        cdef const Observation* before = <const Observation*>observation
        cdef const Observation* after = <const Observation*>following
        self.plan()
        self.owed = True
        cdef double stalled = self.stalled
        self.stalled *= 0.8
        if after == NULL or not sees_partner(before) or before.distance > last(&self.reaction.distances):
            return True
        cdef double complex shift = (after.x - before.x) + 1j * (after.y - before.y)
        shift *= direction(-radians(before.heading) - radians(before.bearing))
        cdef double turn = remainder(radians(after.heading) - radians(before.heading), 2 * M_PI)
        cdef double longest = LONGEST_MOVE * self.stride
        if not size(shift) < longest:
            return True
        self.correct_motion(before, action, Move(shift, turn, not sees_partner(after), 0))
        if not (sees_both(before) and sees_partner(after)):
            return True
        self.fade_feedback(before, action)
        cdef double complex sight = direction(turn + radians(after.bearing) - radians(before.bearing))
        sight = scaled(sight, after.distance)
        cdef double complex moved = shift + sight - before.distance
        if max(size(shift), size(moved)) < STILL * self.stride:
            self.stalled = min(stalled + 1, MOST_STALLED)
        if size(moved) < longest:
            sight, goal = scaled(sight + before.distance, 0.5), direction(radians(before.goal_angle))
            # A partner that is wedged in a corner says the same thing over and over.
            add_move(&self.reaction, sight, goal, before.goal_distance, moved, 2 / (2 + self.stalled))
        return True

    cdef void plan(self) noexcept nogil:
        if self.owed:
            self.owed = False
            self.refit()
            self.sweep()

    cdef void favour_retreat(self, const Observation* seen) noexcept nogil:
        """The model knows no walls. When it is getting nowhere, room may let the partner free itself."""
        cdef Cell cell = self.motion_cell(seen)
        cdef double urge = (self.stalled - PATIENCE) * self.per_stride
        cdef int32_t action
        for action in range(self.actions):
            self.values[action] -= urge * self.move_at(&cell, action).shift.real

    cdef void refit(self) noexcept nogil:
        cdef int32_t node
        refit(&self.reaction)
        for node in range(self.reaction.distances.count):
            self.bonuses[node] = self.optimism * novelty(&self.reaction, node)

    cdef void sweep(self) noexcept nogil:
        """The mesh has no axis for the goal's distance: the plan is for a middling one."""
        cdef const Nodes* goal_distances = &self.reaction.goal_distances
        cdef const Nodes* distances = &self.reaction.distances
        cdef double goal_distance = goal_distances.at[goal_distances.count // 2]
        cdef double drift = drift_at(&self.reaction, goal_distance)
        cdef double[ANGLES] best
        cdef Outcome outcome
        cdef int32_t distance, bearing, row, action, angle
        cdef double value
        for distance in range(distances.count):
            for bearing in range(self.bearings.count):
                row = distance * self.bearings.count + bearing
                for angle in range(ANGLES):
                    best[angle] = -INFINITY
                for action in range(self.actions):
                    move = self.moves[row * self.actions + action]
                    outcome = self.outcome_of(move, distances.at[distance], self.bearings.at[bearing])
                    for angle in range(ANGLES):
                        value = self.value_of(&outcome, self.goals[angle], goal_distance, drift)
                        # Blame is planned around. Praise is not planned for, or the robot would farm it.
                        value += min(self.feedback[(distance * ANGLES + angle) * self.actions + action], 0.0)
                        best[angle] = max(best[angle], value)
                memcpy(self.planned + row * ANGLES, best, sizeof(best))

    cdef inline Outcome outcome_of(self, Move move, double distance, double bearing) noexcept nogil:
        cdef double complex sight = distance - scaled(move.shift, 0.5)  # halfway through the move
        cdef double apart = max(size(sight), 1e-9)
        cdef Between place = between(&self.reaction.distances, apart)
        cdef double complex push = scaled(sight, 1 / apart) * push_at(&self.reaction, place)
        cdef double bonus = mix(self.bonuses[place.node], self.bonuses[place.node + 1], place.share)
        return Outcome(move.shift - distance, move.turn - bearing, push, bonus - LOSING_SIGHT * move.lost)

    cdef inline double value_of(
        self, const Outcome* outcome, double complex goal, double goal_distance, double drift
    ) noexcept nogil:
        cdef double complex partner = outcome.push + scaled(goal, drift)
        cdef double complex sight = partner - outcome.robot
        cdef double progress = (partner.real * goal.real + partner.imag * goal.imag) * self.per_stride
        cdef Between distance = between(&self.reaction.distances, size(sight))
        cdef Between bearing = between(&self.bearings, angle_of(sight) - outcome.heading)
        cdef Between angle = on_circle(angle_of((scaled(goal, goal_distance) - partner) * sight.conjugate()))
        cdef const double* near = self.planned + (distance.node * self.bearings.count + bearing.node) * ANGLES
        cdef const double* far = near + self.bearings.count * ANGLES
        cdef double ahead = mix(
            mix(round_at(near, angle), round_at(near + ANGLES, angle), bearing.share),
            mix(round_at(far, angle), round_at(far + ANGLES, angle), bearing.share),
            distance.share,
        )
        return progress + outcome.reward + self.gamma * ahead

    cdef Move move_at(self, const Cell* cell, int32_t action) noexcept nogil:
        cdef Move mean = Move(0, 0, 0, 0)
        cdef const Move* move
        cdef int32_t i
        for i in range(4):
            move = &self.moves[cell.rows[i] + action]
            mean.shift += scaled(move.shift, cell.shares[i])
            mean.turn += cell.shares[i] * move.turn
            mean.lost += cell.shares[i] * move.lost
        return mean

    cdef void correct_motion(self, const Observation* seen, int32_t action, Move made) noexcept nogil:
        cdef Cell cell = self.motion_cell(seen)
        cdef Move expected = self.move_at(&cell, action)
        cdef Move* move
        cdef double step
        cdef int32_t i
        for i in range(4):
            move = &self.moves[cell.rows[i] + action]
            move.trials = min(move.trials + cell.shares[i], MOTION_MEMORY)
            step = cell.shares[i] / (move.trials + REHEARSAL_WORTH)
            move.shift += scaled(made.shift - expected.shift, step)
            move.turn += step * (made.turn - expected.turn)
            # Below 0, it would pay the robot to look away.
            move.lost = max(move.lost + step * (made.lost - expected.lost), 0.0)

    cdef double feedback_for(self, const Observation* seen, int32_t action) noexcept nogil:
        cdef Cell cell = self.feedback_cell(seen)
        cdef double total = 0.0
        cdef int32_t i
        for i in range(4):
            total += cell.shares[i] * self.feedback[cell.rows[i] + action]
        return total

    cdef void fade_feedback(self, const Observation* seen, int32_t action) noexcept nogil:
        cdef Cell cell = self.feedback_cell(seen)
        cdef int32_t i
        for i in range(4):
            self.feedback[cell.rows[i] + action] *= 1 - FADING * cell.shares[i]

    cdef Cell motion_cell(self, const Observation* seen) noexcept nogil:
        return self.cell_at(seen, between(&self.bearings, radians(seen.bearing)), self.bearings.count)

    cdef Cell feedback_cell(self, const Observation* seen) noexcept nogil:
        return self.cell_at(seen, on_circle(radians(seen.goal_angle)), ANGLES)

    cdef Cell cell_at(self, const Observation* seen, Between across, int32_t width) noexcept nogil:
        """In a table by distance, by `width` nodes of something else, and by action."""
        cdef Between distance = between(&self.reaction.distances, seen.distance)
        cdef Cell cell
        cdef int32_t i
        for i in range(4):
            cell.rows[i] = ((distance.node + i // 2) * width + (across.node + i % 2) % width) * self.actions
            cell.shares[i] = share_of(distance, i // 2) * share_of(across, i % 2)
        return cell


cdef inline bint sees_partner(const Observation* seen) noexcept nogil:
    return seen.distance >= 0 and seen.bearing != NOT_SEEN


cdef inline bint sees_both(const Observation* seen) noexcept nogil:
    return sees_partner(seen) and seen.goal_distance >= 0 and seen.goal_angle != NOT_SEEN


cdef inline double radians(double degrees) noexcept nogil:
    return remainder(degrees, 360) * DEGREE


cdef inline Between on_circle(double angle) noexcept nogil:
    cdef double place = angle * (ANGLES / (2 * M_PI)) + ANGLES
    cdef int32_t node = <int32_t>place
    return Between(node & (ANGLES - 1), place - node)


cdef inline double round_at(const double* values, Between angle) noexcept nogil:
    return mix(values[angle.node], values[(angle.node + 1) & (ANGLES - 1)], angle.share)
