# cython: binding=False, embedsignature=True, embedsignature.format=clinic, auto_pickle=False, cdivision=True
"""The Python face of the kernels: checks what each call is given."""

from collections.abc import Sequence
from operator import index
from reprlib import repr as brief

import numpy as np

cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from arguments cimport as_double, copy_finite
from episodes cimport Result, play_greedily, play_learning
from loops cimport NO_DETOUR, Loops, detour_at, forget_loops
from mesh cimport locate
from rng cimport Rng, spawn
from selection cimport greedy
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel
from tlrl_embedded._core.world cimport NativeWorld

cnp.import_array()


cdef class CoreLearner:
    """Trusts its constructor's arguments: `tlrl_embedded.Learner` checks them and builds the kernel."""

    cdef Kernel kernel
    cdef bint ready        # false until __init__ has run, and while `_play` has released the GIL
    cdef Rng act_rng       # apart from the kernel's stream, so that acting never changes what is learned
    cdef tuple axis_names
    cdef Py_ssize_t axis_count
    cdef double* current   # the observation at which the open episode's action was chosen
    cdef double* arrived   # the observation of this call
    cdef double* following # and its second one

    def __cinit__(self):
        self.axis_count = -1  # until __init__ has run, no observation fits

    def __init__(self, axes, Kernel kernel not None, uint64_t seed):
        if self.kernel is not None:
            self.require_ready()
        self.axis_names = tuple([axis.name for axis in axes])
        self.kernel, self.axis_count = kernel, len(axes)
        self.current = <double*>kernel.allocate(self.axis_count * sizeof(double))
        self.arrived = <double*>kernel.allocate(self.axis_count * sizeof(double))
        self.following = <double*>kernel.allocate(self.axis_count * sizeof(double))
        self.ready = True
        self._seed(seed)

    def start(self, observation):
        """Begins an episode and returns its first action."""
        self.receive(observation)
        self.require_no_episode()
        self.kernel.start(self.arrived)
        return self.advance()

    def step(self, reward, observation):
        """Learns from the last action's reward and returns the next action."""
        cdef double amount = finite_reward(reward)
        self.receive(observation)
        self.require_episode()
        if not self.kernel.step(amount, self.arrived):
            raise overflow(amount)
        return self.advance()

    def terminate(self, reward):
        """Ends an episode that reached its end: nothing follows `reward`."""
        cdef double amount = finite_reward(reward)
        self.require_episode()
        if not self.kernel.terminate(amount):
            raise overflow(amount)

    def truncate(self, reward, observation):
        """Ends an episode that was cut short: learns as `step` does, from the value of `observation`."""
        cdef double amount = finite_reward(reward)
        self.receive(observation)
        self.require_episode()
        if not self.kernel.truncate(amount, self.arrived):
            raise overflow(amount)

    def abandon(self):
        """Ends the episode, if there is one, with no update."""
        self.require_ready()
        self.kernel.abandon()

    def plan(self):
        """Does now the planning that is owed, so that the next decision need not wait for it."""
        self.require_ready()
        self.kernel.plan()

    def act(self, observation):
        """Returns a greedy action. Neither the episode nor later learning is affected."""
        self.evaluate(observation)
        return greedy(self.kernel.values, self.kernel.actions, &self.act_rng)

    def values(self, observation):
        """Returns the combined value of each action."""
        self.require_ready()
        cdef cnp.npy_intp actions = self.kernel.actions
        cdef cnp.ndarray values = cnp.PyArray_EMPTY(1, &actions, cnp.NPY_DOUBLE, 0)
        self.evaluate(observation)
        memcpy(cnp.PyArray_DATA(values), self.kernel.values, actions * sizeof(double))
        return values

    def observe(self, observation, action, reward, next_observation, terminated):
        """Learns from a move that something else chose. An open episode stays as it is.

        `next_observation` may be None if `terminated`.
        """
        cdef int32_t taken = self.checked_action(action)
        cdef double amount = finite_reward(reward)
        cdef bint ended = checked_flag(terminated)
        if not (ended and next_observation is None):
            self.read(next_observation, &self.following)
        self.receive(observation)
        self.require_ready()
        if not self.kernel.observe(self.arrived, taken, amount, NULL if ended else self.following):
            raise overflow(amount)

    @property
    def in_episode(self):
        """Whether an action awaits its reward."""
        self.require_ready()
        return self.kernel.action != NO_ACTION

    def _play(
        self, NativeWorld world not None, uint64_t key, uint64_t first, Py_ssize_t count, bint learning
    ):
        """Plays episodes `first` onwards without the GIL, and returns a row of `Result` for each."""
        cdef cnp.ndarray rows = np.zeros((count, sizeof(Result) // sizeof(double)))
        cdef Result* results = <Result*>cnp.PyArray_DATA(rows)
        cdef const double[::1] observation = world.observation
        cdef Py_ssize_t i
        cdef bint accepted = True
        self.require_ready()
        if learning:
            self.require_no_episode()
        if observation.shape[0] != self.axis_count or world.actions != self.kernel.actions:
            raise ValueError(
                f"the learner has {self.axis_count} axes and {self.kernel.actions} actions, "
                f"but the world has {observation.shape[0]} and {world.actions}"
            )
        if world.busy:
            raise RuntimeError("another thread is playing in this world: give each thread its own")
        cdef const double* seen = &observation[0]
        self.ready, world.busy = False, True
        with nogil:
            for i in range(count):
                world.begin(key, first + i)
                if not learning:
                    play_greedily(self.kernel, world, seen, &self.act_rng, &results[i])
                elif not play_learning(self.kernel, world, seen, &results[i]):
                    self.kernel.abandon()
                    accepted = False
                    break
        self.ready, world.busy = True, False
        if not accepted:
            raise overflow(world.reward)
        return rows

    def _cells(self, observation):
        self.require_ready()
        cdef int32_t[::1] cells = np.empty(self.kernel.grid.mesh_count, np.int32)
        self.receive(observation)
        self.require_ready()
        locate(&self.kernel.grid, self.arrived, &cells[0])
        return cells.base

    def _seed(self, uint64_t seed):
        cdef Rng seeder = Rng(seed)
        self.require_ready()
        self.kernel.rng = spawn(&seeder)
        self.act_rng = spawn(&seeder)

    def _streams(self):
        self.require_ready()
        return self.kernel.rng.state, self.act_rng.state

    def _set_streams(self, uint64_t learning, uint64_t acting):
        self.require_ready()
        self.kernel.rng.state, self.act_rng.state = learning, acting

    def _episode(self):
        if not self.in_episode:
            return None
        observation = [self.current[axis] for axis in range(self.axis_count)]
        return {"observation": observation, "action": self.kernel.action}

    def _set_episode(self, observation, action):
        cdef int32_t taken = self.checked_action(action)
        self.receive(observation)
        self.require_ready()
        self.kernel.resume(self.arrived, taken)
        self.advance()

    # Arguments are read before the kernel is checked or changed, because reading may run Python code,
    # and so let another thread in.

    cdef inline int receive(self, observation) except -1:
        return self.read(observation, &self.arrived)

    cdef inline int read(self, observation, double** buffer) except -1:
        if copy_finite(observation, buffer[0], self.axis_count):
            return 0
        return self.read_unusual(observation, buffer)

    cdef int read_unusual(self, observation, double** buffer) except -1:
        self.require_ready()
        floats = finite_floats(observation, self.axis_names)
        copy_finite(floats, buffer[0], self.axis_count)
        return 0

    cdef inline int evaluate(self, observation) except -1:
        self.receive(observation)
        self.require_ready()
        self.kernel.evaluate(self.arrived)
        return 0

    cdef inline int32_t advance(self) noexcept:
        self.current, self.arrived = self.arrived, self.current
        return self.kernel.action

    cdef inline int require_ready(self) except -1:
        if self.ready:
            return 0
        if self.kernel is None:
            raise RuntimeError("the learner's __init__ has not run")
        raise RuntimeError("another thread is playing episodes with this learner: give each thread its own")

    cdef inline int require_episode(self) except -1:
        self.require_ready()
        if self.kernel.action == NO_ACTION:
            raise RuntimeError("no episode is open: call start() first")
        return 0

    cdef inline int require_no_episode(self) except -1:
        self.require_ready()
        if self.kernel.action != NO_ACTION:
            raise RuntimeError("start() during an episode: end it with terminate(), truncate() or abandon()")
        return 0

    cdef inline int32_t checked_action(self, action) except -1:
        self.require_ready()
        cdef int32_t actions = self.kernel.actions
        try:
            number = index(action)
        except TypeError:
            number = NO_ACTION
        if not 0 <= number < actions:
            raise ValueError(f"action must be a whole number from 0 to {actions - 1}, not {brief(action)}")
        return number


cdef class GreedyPlay:
    """Plays episodes by a learner's `act`, except that it leaves a loop that gets nowhere."""

    cdef CoreLearner core
    cdef Loops loops
    cdef int32_t[::1] tries
    cdef bint watches             # whether it can tell a loop in this episode
    cdef readonly bint on_detour  # whether the latest action was chosen to leave a loop

    def __cinit__(self, CoreLearner learner not None):
        learner.require_ready()
        self.core, self.tries = learner, np.zeros(learner.kernel.actions, np.int32)
        self.loops.actions, self.loops.tries = len(self.tries), &self.tries[0]
        self.loops.gamma = learner.gamma

    def start(self, observation):
        self.core.evaluate(observation)
        self.watches = self.core._values_are_returns
        forget_loops(&self.loops)
        return self.choose(0.0)

    def step(self, reward, observation):
        cdef double amount = finite_reward(reward)
        self.core.evaluate(observation)
        return self.choose(amount)

    cdef inline int32_t choose(self, double reward) noexcept:
        cdef const double* values = self.core.kernel.values
        cdef int32_t detour = detour_at(&self.loops, values, reward) if self.watches else NO_DETOUR
        self.on_detour = detour != NO_DETOUR
        return detour if self.on_detour else greedy(values, self.loops.actions, &self.core.act_rng)


cdef inline double finite_reward(reward) except? -1:
    cdef double amount = as_double(reward)
    if not isfinite(amount):
        refuse_reward(reward)
    return amount


cdef int refuse_reward(reward) except -1:
    """Out of line, so that the check is small enough to be inlined."""
    raise ValueError(f"reward must be a finite number, not {brief(reward)}")


cdef inline bint checked_flag(terminated) except -1:
    if terminated is not True and terminated is not False and terminated not in (0, 1):
        raise ValueError(f"terminated must be True or False, not {brief(terminated)}")
    return terminated


cdef list finite_floats(observation, tuple axis_names):
    """The slow way in: converts an unusual sequence, or says what is wrong with it."""
    cdef double number
    if isinstance(observation, Sequence) and not isinstance(observation, (str, bytes)):
        shape = (len(observation),)
    else:
        observation = np.asanyarray(observation) if hasattr(observation, "__len__") else observation
        shape = getattr(observation, "shape", ())
    if shape != (len(axis_names),):
        found = f"one of shape {shape}" if shape else brief(np.asarray(observation).tolist())
        raise ValueError(
            f"an observation is a sequence with one number for each axis ({', '.join(axis_names)}), "
            f"not {found}"
        )
    floats = []
    for name, item in zip(axis_names, observation, strict=True):
        number = as_double(item)
        if not isfinite(number):
            raise ValueError(f"the observation of axis {name!r} must be a finite number, not {brief(item)}")
        floats.append(number)
    return floats


cdef object overflow(double reward):
    return ValueError(
        f"learning from reward {reward:g} would take a value past what the tables can hold: "
        "scale the rewards down, or lower alpha if the values have diverged"
    )
