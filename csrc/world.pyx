# cython: auto_pickle=False
"""The base of worlds that run without the GIL."""

import numpy as np

from libc.stdint cimport int32_t, uint64_t

from rng cimport Rng, random_fraction, spawn
from tlrl_embedded._core.world cimport NativeWorld
from ziggurat cimport Ziggurat, random_normal, stack_strips

cdef Ziggurat ZIGGURAT
stack_strips(&ZIGGURAT)


cdef class NativeWorld:
    """A subclass defines `reset()` and `move(action)`, and draws only from `uniform` and `normal`.

    If it is interpreted, not compiled, each call takes the GIL; an exception in one is printed and
    truncates the episode.
    """

    def __cinit__(self):
        self.observation = np.zeros(0)

    def __init__(self, axes, int32_t actions):
        self.observation = np.zeros(axes)
        self.actions = actions

    def start(self, uint64_t key, uint64_t episode):
        """Begins an episode whose draws depend on `key` and its number alone, and returns the observation."""
        self.begin(key, episode)
        return observed(self)

    def step(self, int32_t action):
        """One move, for a player written in Python: the observation, reward, terminated and truncated."""
        if not 0 <= action < self.actions:
            raise ValueError(f"action must be a whole number from 0 to {self.actions - 1}, not {action}")
        self.move(action)
        return observed(self), self.reward, self.terminated, self.truncated

    cdef void begin(self, uint64_t key, uint64_t episode) noexcept nogil:
        cdef Rng seeder = Rng(key + episode)
        self.rng = spawn(&seeder)
        self.reward = self.seconds = 0
        self.terminated = self.truncated = self.success = False
        self.reset()

    cdef void reset(self) noexcept nogil:
        with gil:
            interpret(self, "reset", ())

    cdef void move(self, int32_t action) noexcept nogil:
        with gil:
            interpret(self, "move", (action,))


cpdef double uniform(NativeWorld world) noexcept nogil:
    return random_fraction(&world.rng)


cpdef double normal(NativeWorld world) noexcept nogil:
    return random_normal(&ZIGGURAT, &world.rng)


cdef tuple observed(NativeWorld world):
    return tuple([world.observation[axis] for axis in range(world.observation.shape[0])])


cdef int interpret(NativeWorld world, str method, tuple arguments) except -1:
    try:
        getattr(world, method)(*arguments)
    except BaseException:
        world.truncated = True
        raise
    return 0
