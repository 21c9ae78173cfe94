# Whole episodes of any kernel in any native world.

from libc.stdint cimport int32_t
from rng cimport Rng
from selection cimport greedy
from tlrl_embedded._core.kernel cimport Kernel
from tlrl_embedded._core.world cimport NativeWorld


cdef struct Result:  # a row of `learning.episodes.Result`
    double steps
    double reward
    double success
    double seconds


cdef inline bint take_step(NativeWorld world, int32_t action, Result* result) noexcept nogil:
    """Whether the episode goes on."""
    world.move(action)
    result.steps += 1
    result.reward += world.reward
    if not (world.terminated or world.truncated):
        return True
    result.success, result.seconds = world.success, world.seconds
    return False


cdef inline bint play_learning(
    Kernel kernel, NativeWorld world, const double* observation, Result* result
) noexcept nogil:
    """False if the kernel refused an update, which leaves its episode open."""
    kernel.start(observation)
    kernel.plan()
    while take_step(world, kernel.action, result):
        if not kernel.step(world.reward, observation):
            return False
        kernel.plan()
    if world.terminated:
        accepted = kernel.terminate(world.reward)
    else:
        accepted = kernel.truncate(world.reward, observation)
    kernel.plan()
    return accepted


cdef inline void play_greedily(
    Kernel kernel, NativeWorld world, const double* observation, Rng* rng, Result* result
) noexcept nogil:
    kernel.evaluate(observation)
    while take_step(world, greedy(kernel.values, kernel.actions, rng), result):
        kernel.evaluate(observation)
