# cython: auto_pickle=False, cdivision=True
"""The paper's rule: SARSA on the combined value."""

from tlrl_embedded._core.kernel import MAX_VALUE

cimport cython
from libc.stdint cimport int32_t

from mesh cimport locate
from rng cimport Rng
from selection cimport best_value, epsilon_greedy
from td cimport Tables, combined_values, move_towards
from tlrl_embedded._core.kernel cimport NO_ACTION, Kernel


@cython.final
cdef class SarsaKernel(Kernel):
    cdef Tables tables
    cdef double gamma
    cdef double epsilon
    cdef int32_t* current  # the cells in which `action` was chosen
    cdef int32_t* arrived  # the cells of the observation last evaluated

    def __init__(self, layout, double[::1] entries, int32_t actions, gamma, epsilon, optimism):
        super().__init__(layout, actions)
        self.blocks.append(entries)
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

    cdef void start(self, const double* observation) noexcept nogil:
        self.evaluate(observation)
        self.advance(epsilon_greedy(self.values, self.actions, self.epsilon, &self.rng))

    cdef bint step(self, double reward, const double* observation) noexcept nogil:
        cdef Rng rng = self.rng  # a copy, so that a refused step draws nothing
        self.evaluate(observation)
        cdef int32_t action = epsilon_greedy(self.values, self.actions, self.epsilon, &rng)
        cdef double target = reward + self.gamma * self.values[action]
        if not move_towards(&self.tables, self.current, self.action, target):
            return False
        self.rng = rng
        self.advance(action)
        return True

    cdef bint terminate(self, double reward) noexcept nogil:
        if not move_towards(&self.tables, self.current, self.action, reward):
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

    cdef inline void advance(self, int32_t action) noexcept nogil:
        self.current, self.arrived = self.arrived, self.current
        self.action = action
