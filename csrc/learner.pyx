# cython: binding=False, embedsignature=True, embedsignature.format=clinic, auto_pickle=False, cdivision=True
"""The Python face of the kernels: owns their memory and checks what each call is given."""

from collections.abc import Sequence
from operator import index
from reprlib import repr as brief

import numpy as np

cimport numpy as cnp
from libc.math cimport NAN, isfinite
from libc.stdint cimport int32_t, uint64_t

cimport sarsa
from arguments cimport as_double, copy_finite
from mesh cimport Axis, Dimension, Mesh, Position, locate
from rng cimport Rng, spawn
from sarsa cimport NO_ACTION, Sarsa, State
from selection cimport greedy

cnp.import_array()

# Far enough below the largest double that the most layers, at the largest weight, cannot overflow.
MAX_VALUE = 1e300


cdef class CoreLearner:
    """Trusts its constructor's arguments: `tlrl_embedded.Learner` checks them and lays out the meshes."""

    cdef Sarsa sarsa
    cdef Rng act_rng  # apart from the learner's stream, so that acting never changes what is learned
    cdef tuple axis_names
    cdef list blocks  # keeps alive all that the structs point to

    def __init__(
        self, axes, meshes, double[::1] entries, int32_t actions, gamma, epsilon, optimism, uint64_t seed
    ):
        self.blocks = [entries]
        self.build_grid(axes, meshes)
        self.build_tables(meshes, &entries[0], actions, optimism)
        self.sarsa.gamma = gamma
        self.sarsa.epsilon = epsilon
        self.sarsa.action = NO_ACTION
        self.sarsa.current = self.new_state()
        self.sarsa.arrived = self.new_state()
        self.sarsa.values = <double*>self.allocate(actions * sizeof(double))
        self._seed(seed)
        self.axis_names = tuple([axis.name for axis in axes])

    def __cinit__(self):
        # Until __init__ has run, no observation fits and no episode is open.
        self.sarsa.grid.axis_count = -1
        self.sarsa.action = NO_ACTION

    def start(self, observation):
        """Begins an episode and returns its first action."""
        self.receive(observation)
        if self.sarsa.action != NO_ACTION:
            raise RuntimeError("start() during an episode: end it with terminate(), truncate() or abandon()")
        sarsa.start(&self.sarsa)
        return self.sarsa.action

    def step(self, reward, observation):
        """Learns from the last action's reward and returns the next action."""
        self.checked_step(reward, observation)
        return self.sarsa.action

    def terminate(self, reward):
        """Ends an episode that reached its end: nothing follows `reward`."""
        cdef double amount = finite_reward(reward)
        self.require_episode()
        if not sarsa.terminate(&self.sarsa, amount):
            raise overflow(amount)

    def truncate(self, reward, observation):
        """Ends an episode that was cut short: learns as `step` does, from the value of `observation`."""
        self.checked_step(reward, observation)
        self.sarsa.action = NO_ACTION

    def abandon(self):
        """Ends the episode, if there is one, with no update."""
        self.sarsa.action = NO_ACTION

    def act(self, observation):
        """Returns a greedy action. Neither the episode nor later learning is affected."""
        self.receive(observation)
        sarsa.evaluate(&self.sarsa)
        return greedy(self.sarsa.values, self.sarsa.tables.actions, &self.act_rng)

    def values(self, observation):
        """Returns the combined value of each action."""
        cdef cnp.npy_intp action, actions = self.sarsa.tables.actions
        cdef cnp.ndarray values = cnp.PyArray_EMPTY(1, &actions, cnp.NPY_DOUBLE, 0)
        self.receive(observation)
        sarsa.evaluate(&self.sarsa)
        for action in range(actions):
            (<double*>cnp.PyArray_DATA(values))[action] = self.sarsa.values[action]
        return values

    def observe(self, observation, action, reward, next_observation, terminated):
        """Learns by Q-learning from a move that something else chose. An open episode stays as it is.

        `next_observation` may be None if `terminated`.
        """
        cdef int32_t taken = self.checked_action(action)
        cdef double amount = finite_reward(reward), target = amount
        cdef bint ended = checked_flag(terminated)
        if not (ended and next_observation is None):
            self.receive(next_observation)
        if not ended:
            target = sarsa.greedy_target(&self.sarsa, amount)
        self.receive(observation)
        if not sarsa.learn_off_policy(&self.sarsa, taken, target):
            raise overflow(amount)

    @property
    def in_episode(self):
        """Whether an action awaits its reward."""
        return self.sarsa.action != NO_ACTION

    def _cells(self, observation):
        self.receive(observation)
        locate(&self.sarsa.grid, self.sarsa.arrived.observation, self.sarsa.arrived.cells)
        return [self.sarsa.arrived.cells[mesh] for mesh in range(self.sarsa.grid.mesh_count)]

    def _seed(self, uint64_t seed):
        cdef Rng seeder = Rng(seed)
        self.sarsa.rng = spawn(&seeder)
        self.act_rng = spawn(&seeder)

    def _streams(self):
        return self.sarsa.rng.state, self.act_rng.state

    def _set_streams(self, uint64_t learning, uint64_t acting):
        self.sarsa.rng.state, self.act_rng.state = learning, acting

    def _episode(self):
        if self.sarsa.action == NO_ACTION:
            return None
        observation = [self.sarsa.current.observation[axis] for axis in range(self.sarsa.grid.axis_count)]
        return {"observation": observation, "action": self.sarsa.action}

    def _set_episode(self, observation, action):
        cdef int32_t taken = self.checked_action(action)
        self.receive(observation)
        sarsa.evaluate(&self.sarsa)
        sarsa.advance(&self.sarsa, taken)

    # Arguments are read before the episode is checked or changed, because reading may run Python code.

    cdef inline int checked_step(self, reward, observation) except -1:
        cdef double amount = finite_reward(reward)
        self.receive(observation)
        self.require_episode()
        if not sarsa.step(&self.sarsa, amount):
            raise overflow(amount)
        return 0

    cdef inline int require_episode(self) except -1:
        if self.sarsa.action == NO_ACTION:
            raise RuntimeError("no episode is open: call start() first")
        return 0

    cdef inline int receive(self, observation) except -1:
        if not copy_finite(observation, self.sarsa.arrived.observation, self.sarsa.grid.axis_count):
            floats = finite_floats(observation, self.axis_names)
            copy_finite(floats, self.sarsa.arrived.observation, self.sarsa.grid.axis_count)
        return 0

    cdef inline int32_t checked_action(self, action) except -1:
        cdef int32_t actions = self.sarsa.tables.actions
        try:
            number = index(action)
        except TypeError:
            number = NO_ACTION
        if not 0 <= number < actions:
            raise ValueError(f"action must be a whole number from 0 to {actions - 1}, not {brief(action)}")
        return number

    cdef int build_grid(self, axes, meshes) except -1:
        grid = &self.sarsa.grid
        grid.axes = <Axis*>self.allocate(len(axes) * sizeof(Axis))
        grid.positions = <Position*>self.allocate(len(axes) * sizeof(Position))
        grid.meshes = <Mesh*>self.allocate(len(meshes) * sizeof(Mesh))
        for i, axis in enumerate(axes):
            unseen = NAN if axis.unseen is None else axis.unseen
            grid.axes[i] = Axis(axis.low, axis.high - axis.low, axis.bins, unseen, axis.unseen is not None)
        for i, mesh in enumerate(meshes):
            dimensions = <Dimension*>self.allocate(len(mesh.dimensions) * sizeof(Dimension))
            for j, dimension in enumerate(mesh.dimensions):
                dimensions[j] = Dimension(dimension.axis, dimension.stride, dimension.carry_from)
            grid.meshes[i] = Mesh(mesh.origin, len(mesh.dimensions), dimensions)
        grid.axis_count, grid.mesh_count = len(axes), len(meshes)
        return 0

    cdef int build_tables(self, meshes, double* entries, int32_t actions, double optimism) except -1:
        tables = &self.sarsa.tables
        tables.actions, tables.mesh_count = actions, len(meshes)
        tables.optimism, tables.limit, tables.entries = optimism, MAX_VALUE, entries
        tables.weights = <double*>self.allocate(len(meshes) * sizeof(double))
        tables.alphas = <double*>self.allocate(len(meshes) * sizeof(double))
        for i, mesh in enumerate(meshes):
            tables.weights[i], tables.alphas[i] = mesh.weight, mesh.alpha
        return 0

    cdef State new_state(self) except *:
        return State(
            <double*>self.allocate(self.sarsa.grid.axis_count * sizeof(double)),
            <int32_t*>self.allocate(self.sarsa.grid.mesh_count * sizeof(int32_t)),
        )

    cdef void* allocate(self, size_t size) except NULL:
        block = np.zeros(size // sizeof(double) + 1)
        self.blocks.append(block)
        return cnp.PyArray_DATA(block)


cdef inline double finite_reward(reward) except? -1:
    cdef double amount = as_double(reward)
    if not isfinite(amount):
        raise ValueError(f"reward must be a finite number, not {brief(reward)}")
    return amount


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
        f"learning from reward {reward:g} would take a value past {MAX_VALUE:g}: "
        "scale the rewards down, or lower alpha if the values have diverged"
    )
