# cython: auto_pickle=False, cdivision=True
"""The paper's rule: SARSA on the combined value."""

import numpy as np

from tlrl_embedded._core.kernel import MAX_VALUE

cimport cython
from libc.stdint cimport int32_t
from libc.string cimport memset

from mesh cimport locate
from rng cimport Rng
from selection cimport best_value, epsilon_greedy
from td cimport Tables, combined_values, move_towards
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel
from traces cimport Trace, Traces, move_traced_towards


@cython.final
cdef class SarsaKernel(Kernel):
    cdef Tables tables
    cdef Traces traces
    cdef double gamma
    cdef double epsilon
    cdef int32_t* current  # the cells in which `action` was chosen
    cdef int32_t* arrived  # the cells of the observation last evaluated

    def __init__(
        self, layout, double[::1] entries, int32_t actions, gamma, epsilon, optimism, double[::1] fading
    ):
        super().__init__(layout, actions)
        self.blocks += [entries, fading]
        self.gamma, self.epsilon = gamma, epsilon
        cdef int32_t meshes = self.grid.mesh_count
        self.current = <int32_t*>self.allocate(meshes * sizeof(int32_t))
        self.arrived = <int32_t*>self.allocate(meshes * sizeof(int32_t))
        tables = &self.tables
        tables.actions, tables.mesh_count = actions, meshes
        tables.optimism, tables.limit, tables.entries = optimism, MAX_VALUE, &entries[0]
        tables.weights = <double*>self.allocate(meshes * sizeof(double))
        tables.alphas = <double*>self.allocate(meshes * sizeof(double))
        for i, mesh in enumerate(layout.meshes):
            tables.weights[i], tables.alphas[i] = mesh.weight, mesh.alpha
        traces = &self.traces
        traces.horizon, traces.fading = len(fading) - 1, &fading[0]
        traces.counts = <int32_t*>self.allocate(meshes * sizeof(int32_t))
        traces.lists = <Trace*>self.allocate(meshes * traces.horizon * sizeof(Trace))

    @property
    def traced(self):
        """By mesh, the entries that were last used 1, 2... steps ago, or -1."""
        cdef Trace trace
        by_age = np.full((self.tables.mesh_count, self.traces.horizon), -1, np.int32)
        for mesh in range(self.tables.mesh_count):
            for i in range(self.traces.counts[mesh]):
                trace = self.traces.lists[mesh * self.traces.horizon + i]
                by_age[mesh, trace.age - 1] = trace.entry
        return by_age

    @traced.setter
    def traced(self, by_age):
        for mesh, entries in enumerate(by_age[:, : self.traces.horizon]):
            used = np.flatnonzero(entries >= 0)[::-1]
            self.traces.counts[mesh] = len(used)
            for i, column in enumerate(used):
                self.traces.lists[mesh * self.traces.horizon + i] = Trace(entries[column], column + 1)

    cdef void start(self, const double* observation) noexcept nogil:
        if self.traces.horizon > 1:
            memset(self.traces.counts, 0, self.tables.mesh_count * sizeof(int32_t))
        self.evaluate(observation)
        self.advance(epsilon_greedy(self.values, self.actions, self.epsilon, &self.rng))

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        cdef Rng rng = self.rng  # a copy, so that a refused step draws nothing
        self.evaluate(observation)
        cdef int32_t action = epsilon_greedy(self.values, self.actions, self.epsilon, &rng)
        if not self.learn(reward + self.gamma * self.values[action]):
            return False
        self.rng = rng
        self.advance(action)
        return True

    cdef bint terminate(self, double reward) noexcept nogil:
        if not self.learn(reward):
            return False
        self.action = NO_ACTION
        return True

    cdef void resume(self, const double* observation, int32_t action) noexcept nogil:
        self.evaluate(observation)
        self.advance(action)

    cdef inline void evaluate(self, const double* observation) noexcept nogil:
        locate(&self.grid, observation, self.arrived)
        combined_values(&self.tables, self.arrived, self.values)

    cdef bint observe(
        self, const double* observation, int32_t action, double reward, const double* following
    ) noexcept nogil:
        """Q-learning, since the move may not be one that this policy would make."""
        cdef double target = reward
        if following != NULL:
            self.evaluate(following)
            target += self.gamma * best_value(self.values, self.actions)
        locate(&self.grid, observation, self.arrived)
        return move_towards(&self.tables, self.arrived, action, target)

    cdef inline bint learn(self, double target) noexcept nogil:
        if self.traces.horizon > 1:
            return move_traced_towards(&self.tables, &self.traces, self.current, self.action, target)
        return move_towards(&self.tables, self.current, self.action, target)

    cdef inline void advance(self, int32_t action) noexcept nogil:
        self.current, self.arrived = self.arrived, self.current
        self.action = action
