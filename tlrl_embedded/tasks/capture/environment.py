"""The capture task's settings, and its Environment. Learners play it in the native loop."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
from pydantic import Field

from tlrl_embedded.learning.episodes import Environment, Observation, Outcome, Player
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.history import History, as_history
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.streams import native_key
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.tasks.capture.world import CaptureWorld
from tlrl_embedded.tasks.config import Config, Episodes


class CaptureSettings(Settings):
    """The keys of `--set capture.KEY`. docs/reproductions.md gives the literal readings of the paper."""

    random_drift: bool = True
    """Whether the first drift goes either way. If not, the step gives the drift away."""
    deviation: float = Field(default=0.15, ge=0, le=10)
    """The standard deviation of the other's move."""
    steps: int = Field(default=4, ge=1, le=1000)
    offset_bins: int = Field(default=100, ge=1, le=1000)


class CaptureEpisode:
    """For an agent written in Python."""

    def __init__(self, world: CaptureWorld, key: int) -> None:
        self._world, self._key = world, key

    def start(self) -> Observation:
        return self._world.start(self._key, 0)

    def step(self, action: int) -> Outcome:
        return self._world.step(action)

    def succeeded(self) -> bool:
        return self._world.success


class CaptureEnvironment(Environment):
    actions = ("left", "stay", "right")
    layers = (Layer(["offset", "step"]), Layer(["offset", "step", "last_move"]))
    efficient_layers = (
        Layer(["offset", "step"], bins=[10, None]),
        Layer(["offset", "step", "last_move", "move_before_last"], bins=[10, None, 2, 2]),
    )
    releases_gil = True

    def __init__(self, settings: CaptureSettings) -> None:
        self.axes = (
            Axis("offset", -1, 1, bins=settings.offset_bins),
            Axis("step", 0, settings.steps, bins=settings.steps, discrete=True),
            Axis("last_move", -0.5, 0.5, bins=10),
            Axis("move_before_last", -0.5, 0.5, bins=10),
        )
        # A drift that always starts to the right has no mirror image.
        if settings.random_drift:
            self.symmetry = Symmetry(actions=(2, 1, 0), flip=("offset", "last_move", "move_before_last"))
        self._settings = settings
        self._nearest_move = self.new_world().nearest_move

    def new_world(self) -> CaptureWorld:
        return CaptureWorld(self._settings.steps, self._settings.deviation, self._settings.random_drift)

    def episode(self, random: np.random.Generator) -> AbstractContextManager[CaptureEpisode]:
        return nullcontext(CaptureEpisode(self.new_world(), int(random.integers(2**63))))

    def script(self, observation: Observation) -> int:
        """The paper's Reference 1."""
        return self._nearest_move(observation[0])

    def play_many(self, agent: Player, stream: int, seed: int, episodes: range) -> History:
        learner = agent.learner if isinstance(agent, FixedAgent) else agent
        if not isinstance(learner, Learner):
            return super().play_many(agent, stream, seed, episodes)
        key = native_key(stream, seed, episodes)
        # A world for each call, so that threads can share the environment.
        world, learning = self.new_world(), learner is agent
        return as_history(learner._play(world, key, episodes.start, len(episodes), learning=learning))


class CaptureConfig(Config):
    table = "capture"
    default_episodes = Episodes(few=5000, many=20_000, evaluation=10_000)
    kept_settings = ("offset_bins",)

    capture: CaptureSettings = CaptureSettings()

    def open(
        self, predictor: Predictor | None, options: RunOptions = USUAL
    ) -> AbstractContextManager[Environment]:
        return nullcontext(CaptureEnvironment(self.capture))
