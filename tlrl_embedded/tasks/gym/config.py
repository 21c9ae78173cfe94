"""A run of a Gymnasium task. Reading its settings does not need Gymnasium."""

import sys
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.predictor import Predictor
from tlrl_embedded.platforms.base import USUAL, RunOptions
from tlrl_embedded.tasks.config import Config, Episodes
from tlrl_embedded.tasks.gym.settings import GymSettings


class GymConfig(Config):
    table = "gym"
    default_episodes = Episodes(few=300, many=1000, evaluation=100)
    kept_settings = ("ranges", "levels")

    gym: GymSettings = GymSettings()

    def open(
        self, predictor: Predictor | None, options: RunOptions = USUAL
    ) -> AbstractContextManager[Environment]:
        if find_spec("gymnasium") is None:
            raise ValueError(f"{self.task} needs Gymnasium: pip install gymnasium")
        from tlrl_embedded.tasks.gym.environment import open_gym

        return open_gym(self.task.partition(":")[2], self.gym)

    def code_file(self) -> Path | None:
        module = sys.modules.get(self.task.partition(":")[2].rpartition(":")[0])
        return Path(module.__file__) if module and module.__file__ else None
