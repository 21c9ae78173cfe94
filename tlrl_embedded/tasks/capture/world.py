# cython: boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""The paper's capture task: arrive level with a partner, whose sideways drift is hidden."""

from tlrl_embedded._core.world import NativeWorld, normal, uniform

STRIDE = 0.2
DRIFT = 0.2
REACH = 0.1


class CaptureWorld(NativeWorld):
    """The observation is the other's offset, the step, the other's last move and the move before that."""

    def __init__(self, steps: int, deviation: float, random_drift: bool) -> None:
        super().__init__(4, 3)
        self._steps, self._deviation, self._random_drift = steps, deviation, random_drift
        # As attributes, the constants can be read without the GIL.
        self._stride, self._first_drift, self._reach = STRIDE, DRIFT, REACH

    def reset(self) -> None:
        # Signs come from arithmetic, because a branch on a coin toss is mispredicted half the time.
        flipped = self._random_drift and uniform(self) < 0.5
        self.drift = self._first_drift * (1 - 2 * flipped)
        for axis in range(4):
            self.observation[axis] = 0.0

    def move(self, action: int) -> None:
        other_move = self.drift + self._deviation * normal(self)
        self.drift = -self.drift
        offset = self.observation[0] + other_move - (action - 1) * self._stride
        self.observation[0] = offset
        self.observation[1] += 1
        self.observation[3] = self.observation[2]
        self.observation[2] = other_move
        if self.observation[1] >= self._steps:
            self.terminated = True
            self.success = abs(offset) <= self._reach
            self.reward = 2 * self.success - 1

    def nearest_move(self, offset: float) -> int:
        return 1 + (offset > self._stride / 2) - (offset < -self._stride / 2)

    def reference_rate(self, knows_drift: bool, episodes: int) -> float:
        """How often a reference policy succeeds. Reference 2 knows the coming drift; Reference 1 does not."""
        successes = 0
        for _ in range(episodes):
            self.reset()
            for _step in range(self._steps):
                self.move(self.nearest_move(self.observation[0] + knows_drift * self.drift))
            successes += self.success
        return successes / episodes
