"""The pursuit task in a PettingZoo loop. Each hunter heads for a side of the first target, the safe one."""

import numpy as np

from tlrl_embedded.zoo import parallel_env

TRIALS = 200
SHIFTS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0), (0, 0)])  # up, down, left, right, stay
rng = np.random.default_rng(0)


def chase(positions, side):
    """The move that ends nearest to that side, on no other piece. A little noise breaks deadlocks."""
    ends, others, target = positions[0] + SHIFTS, positions[1:], positions[4]
    blocked = (ends[:, None] == others).all(axis=2).any(axis=1)
    distances = abs(ends - (target + side)).sum(axis=1)
    return np.argmin(distances + 100 * blocked + 1.5 * rng.random(len(SHIFTS)))


env = parallel_env(size=7, hunters=4, targets=2)
env.reset(seed=0)
safe = steps = 0
for _ in range(TRIALS):
    observations, _ = env.reset()
    while env.agents:
        moves = {agent: chase(observations[agent], SHIFTS[i]) for i, agent in enumerate(env.agents)}
        observations, rewards, terminations, truncations, infos = env.step(moves)
        steps += 1
    safe += infos["hunter_0"]["is_success"]
print(f"{safe / TRIALS:.0%} safe captures, in {steps / TRIALS:.1f} steps")
env.close()
