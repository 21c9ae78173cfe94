"""The capture task and the two-layer learner, fused by hand into one numba loop."""

import numba
import numpy as np


@numba.njit(nogil=True)
def _learn(random, trials):
    small, large = np.zeros((100, 4, 3)), np.zeros((100, 4, 10, 3))
    successes = np.zeros(trials)
    for trial in range(trials):
        drift = 0.2 if random.random() < 0.5 else -0.2
        offset = move = 0.0
        last_place = last_speed = last_action = 0
        for step in range(4):
            place = min(max(int((offset + 1.0) * 50.0), 0), 99)
            speed = min(max(int((move + 0.5) * 10.0), 0), 9)
            action = 0
            if random.random() < 0.05:
                action = int(random.random() * 3)
            else:
                best, ties = -np.inf, 0
                for candidate in range(3):
                    value = small[place, step, candidate] + large[place, step, speed, candidate]
                    if value > best:
                        best, ties, action = value, 1, candidate
                    elif value == best:
                        ties += 1
                        if random.random() * ties < 1:
                            action = candidate
            if step:
                target = 0.9 * (small[place, step, action] + large[place, step, speed, action] + 0.007)
                _update(small, large, last_place, step - 1, last_speed, last_action, target)
            last_place, last_speed, last_action = place, speed, action
            move = drift + 0.15 * random.standard_normal()
            drift = -drift
            offset += move - (action - 1) * 0.2
        successes[trial] = abs(offset) <= 0.1
        _update(small, large, last_place, 3, last_speed, last_action, 2 * successes[trial] - 1)
    return successes


@numba.njit(inline="always")
def _update(small, large, place, step, speed, action, target):
    change = 0.08 * (target - (small[place, step, action] + large[place, step, speed, action] + 0.007))
    small[place, step, action] += change
    large[place, step, speed, action] += change


def learn(seed, trials):
    """Each trial's success. A Generator's normal draws are quicker than those of `np.random.normal`."""
    return _learn(np.random.default_rng(seed), trials)
