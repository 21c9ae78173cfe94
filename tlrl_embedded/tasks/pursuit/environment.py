"""The pursuit task as an Environment, which a Team plays in the native loop."""

from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.episodes import Environment, Observation, Player
from tlrl_embedded.learning.history import History
from tlrl_embedded.learning.streams import native_key
from tlrl_embedded.tasks.pursuit.settings import MOVES, PursuitSettings
from tlrl_embedded.tasks.pursuit.team import Team, team_axes
from tlrl_embedded.tasks.pursuit.world import PursuitWorld

_NO_SINGLE_AGENT = "pursuit is played by a team of hunters, not by one agent; see docs/pursuit.md"


class Trial(NamedTuple):
    positions: NDArray[np.int32]
    """(x, y) by step, from the start, and by piece, hunters first."""
    captured: int
    """The captured target, or -1."""


class PursuitEnvironment(Environment):
    """In each of a Result's steps every hunter moves. Success is catching a target that pays the most."""

    actions = MOVES
    layers = ()
    releases_gil = True

    def __init__(self, settings: PursuitSettings) -> None:
        self.settings, self.axes = settings, team_axes(settings)

    def episode(self, random: np.random.Generator) -> NoReturn:
        raise ValueError(_NO_SINGLE_AGENT)

    def script(self, observation: Observation) -> NoReturn:
        raise ValueError(_NO_SINGLE_AGENT)

    def play_many(self, agent: Player, stream: int, seed: int, episodes: range) -> History:
        if not isinstance(agent, Team):
            raise ValueError(_NO_SINGLE_AGENT)
        return agent.play(self._world_for(agent), self.settings, native_key(stream, seed, episodes), episodes)

    def trace(self, team: Team, stream: int, seed: int, trial: int) -> Trial:
        """Plays one trial as `play_many` does, and keeps every move."""
        world, trials = self._world_for(team), range(trial, trial + 1)
        film = np.zeros((self.settings.max_steps + 1, len(self.axes)), np.int32)
        team.play(world, self.settings, native_key(stream, seed, trials), trials, film)
        y, x = np.divmod(film[: world.steps + 1], world.size)
        return Trial(np.stack([x, y], axis=-1), world.captured)

    def _world_for(self, team: Team) -> PursuitWorld:
        """A world for each call, so that threads can share the environment."""
        team.check_board(self.settings)
        world = PursuitWorld(self.settings)
        world.place(team.standing)
        return world
