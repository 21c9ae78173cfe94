"""The pursuit task as a PettingZoo environment: `parallel_env(size=9)`, or `env(size=9)` to take turns."""

import operator
from collections.abc import Mapping
from typing import Any, TypeVar

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv  # type: ignore[import-untyped]
from pettingzoo.utils import parallel_to_aec  # type: ignore[import-untyped]

from tlrl_embedded.tasks.pursuit.pictures import draw_grid
from tlrl_embedded.tasks.pursuit.settings import MOVES, PursuitSettings
from tlrl_embedded.tasks.pursuit.world import PursuitWorld

T = TypeVar("T")
Positions = NDArray[np.int64]
Infos = dict[str, dict[str, Any]]

WORLD_SETTINGS = ("size", "hunters", "targets", "rewards", "max_steps")


class PursuitEnv(ParallelEnv[str, Positions, int]):  # type: ignore[misc]
    """A hunter sees an (x, y) row for itself, for each of the others in order, and for each target.

    All hunters get the captured target's reward. The last step's info has `is_success`.
    """

    metadata = {  # noqa: RUF012
        "name": "tlrl_pursuit_v0",
        "render_modes": ["rgb_array"],
        "render_fps": 3,
        "is_parallelizable": True,
    }

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
        if unknown := sorted(settings.keys() - WORLD_SETTINGS):
            raise ValueError(f"there is no setting {unknown[0]!r}; choose from {', '.join(WORLD_SETTINGS)}")
        self.render_mode = render_mode
        self._settings = PursuitSettings.parse(settings, "pursuit")
        self._world = world = PursuitWorld(self._settings)
        self._rng = np.random.default_rng()
        self.possible_agents = [f"hunter_{i}" for i in range(world.hunters)]
        self.agents: list[str] = []
        pieces = range(world.hunters + world.targets)
        self._views = np.array([[i, *pieces[:i], *pieces[i + 1 :]] for i in range(world.hunters)])
        self.state_space = self._positions_space()
        self.observation_spaces = {agent: self._positions_space() for agent in self.possible_agents}
        self.action_spaces = {agent: gymnasium.spaces.Discrete(len(MOVES)) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Positions], Infos]:
        """As in the paper, the hunters stay where the last trial left them. A seed places them anew."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
            self._world.place([])
        self._world.start(int(self._rng.integers(2**63)), 0)
        self.agents = self.possible_agents.copy()
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[dict[str, Positions], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded("no trial is under way; call reset")
        if actions.keys() != set(self.agents):
            raise ValueError(f"give a move for each of {', '.join(self.agents)}, not for {list(actions)}")
        try:
            moves = [operator.index(actions[agent]) for agent in self.agents]
        except TypeError:
            raise ValueError(f"a move is a whole number, but these are {list(actions.values())}") from None
        world = self._world
        world.move_hunters(moves)
        info = {}
        if world.terminated or world.truncated:
            info["is_success"], self.agents = world.success, []
        return (
            self._observations(),
            self._for_all(world.reward),
            self._for_all(world.terminated),
            self._for_all(world.truncated),
            {agent: info.copy() for agent in self.possible_agents},
        )

    def state(self) -> Positions:
        """An (x, y) row for each hunter, and then for each target."""
        return np.array(self._world.positions(), dtype=np.int64)

    def render(self) -> NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        world = self._world
        return np.array(draw_grid(self._settings, world.positions(), world.captured, f"step {world.steps}"))

    def _observations(self) -> dict[str, Positions]:
        return dict(zip(self.possible_agents, self.state()[self._views], strict=True))

    def _for_all(self, value: T) -> dict[str, T]:
        return dict.fromkeys(self.possible_agents, value)

    def _positions_space(self) -> gymnasium.spaces.Box:
        return gymnasium.spaces.Box(0, self._world.size - 1, (self._views.shape[1], 2), np.int64)


parallel_env = PursuitEnv


def env(**settings: Any) -> AECEnv[str, Positions, int]:
    """The hunters choose in turn, and the world moves once all have chosen."""
    return parallel_to_aec(PursuitEnv(**settings))
