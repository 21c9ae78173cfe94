"""A team of hunters for pursuit. An upper layer picks each hunter's goal, and a lower layer walks there."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tlrl_embedded._core.profit_sharing import RELATIVE_ENTRIES
from tlrl_embedded._core.team import play_trials
from tlrl_embedded._core.world import NativeWorld
from tlrl_embedded.learning.archive import Archive, pack_table, unpack_table
from tlrl_embedded.learning.history import History, as_history
from tlrl_embedded.learning.spaces import Axis
from tlrl_embedded.tasks.pursuit.layers import (
    NO_MOVE,
    checked_tuning,
    new_planner,
    new_walker,
    table_sizes,
)
from tlrl_embedded.tasks.pursuit.settings import MOVES, PursuitSettings, destinations


def team_axes(settings: PursuitSettings) -> tuple[Axis, ...]:
    """What a team sees: each piece's cell."""
    cells = settings.size**2
    kinds = {"hunter": settings.hunters, "target": settings.targets}
    names = [f"{kind}_{number + 1}" for kind, count in kinds.items() for number in range(count)]
    return tuple(Axis(name, 0, cells, cells, discrete=True) for name in names)


@dataclass(eq=False)
class Team:
    """What a team has learned, and where it stands. Make one with `Team.new`.

    Tables by offset have the index `[dx + size - 1, dy + size - 1]`, where (dx, dy) leads to the goal.
    """

    method: str
    board: tuple[int, int, int]
    """The size, hunters and targets that the tables are for."""
    axes: tuple[Axis, ...]
    tuning: dict[str, float]
    upper: NDArray[np.float64] = field(repr=False)
    lower: NDArray[np.float64] = field(repr=False)
    greedy_moves: NDArray[np.int64] = field(repr=False)
    """By offset and move, how often the lower layer has chosen it, random moves aside. It is not saved."""
    moves: NDArray[np.int8] | None = field(default=None, repr=False)
    """By offset, a move that takes the lower layer's place, or NO_MOVE for a random one."""
    standing: tuple[int, ...] = ()
    """The hunters' cells, which one trial leaves for the next. Empty before the first."""
    learning: bool = True

    @classmethod
    def new(cls, method: str, settings: PursuitSettings, **tuning: float) -> Self:
        checked = checked_tuning(method, tuning)
        upper, lower = (np.zeros(size) for size in table_sizes(method, settings))
        span = 2 * settings.size - 1
        counts = np.zeros((span, span, len(MOVES)), np.int64)
        return cls(method, settings.board, team_axes(settings), checked, upper, lower, counts)

    def play(
        self,
        world: NativeWorld,
        settings: PursuitSettings,
        key: int,
        trials: range,
        film: NDArray[np.int32] | None = None,
    ) -> History:
        """For `PursuitEnvironment`, which makes the world and the film from the same `settings`."""
        self.check_board(settings)
        planner = new_planner(self.method, settings, self.tuning, self.upper)
        walker = new_walker(self.method, settings, self.tuning, self.lower, self.moves, self.greedy_moves)
        ways = destinations(settings.size)
        rows = play_trials(planner, walker, world, ways, key, trials.start, len(trials), self.learning, film)
        if trials:
            self.standing = tuple(int(cell) for cell in world.observation[: settings.hunters])
        return as_history(rows)

    def check_board(self, settings: PursuitSettings) -> None:
        if settings.board != self.board:
            raise ValueError(
                "a policy keeps the pursuit.size ({}), hunters ({}) and targets ({}) that it was trained "
                "with; train a new one".format(*self.board)
            )

    def frozen(self) -> Self:
        """A team that acts by these same tables and learns nothing. It has yet to take its places."""
        team = copy.copy(self)
        team.learning, team.standing, team.greedy_moves = False, (), np.zeros_like(self.greedy_moves)
        return team

    def follow(self, moves: ArrayLike) -> Self:
        """From now on this team walks by `moves`, and not by its lower layer."""
        table, shape = np.asarray(moves), self.greedy_moves.shape[:2]
        if table.shape != shape or not np.isin(table, range(NO_MOVE, len(MOVES))).all():
            raise ValueError(f"moves must be a table of shape {shape} with whole numbers from {NO_MOVE} to 4")
        self.moves = table.astype(np.int8)
        return self

    def copy(self, seed: int | None = None, **tuning: float) -> Self:
        """A team that knows the same. With a seed it is for a new run, and has yet to take its places."""
        team = copy.copy(self)
        team.tuning = checked_tuning(self.method, self.tuning | tuning)
        team.upper, team.lower = self.upper.copy(), self.lower.copy()
        team.greedy_moves = np.zeros_like(self.greedy_moves)
        team.standing = self.standing if seed is None else ()
        return team

    def to_archive(self) -> Archive:
        arrays = pack_table("team/upper_", self.upper) | pack_table("team/lower_", self.lower)
        moves = {} if self.moves is None else {"team/moves": self.moves.copy()}
        return Archive({"team": {"board": self.board, "standing": self.standing}}, arrays | moves)

    @classmethod
    def from_archive(
        cls, archive: Archive, method: str, settings: PursuitSettings, tuning: Mapping[str, Any]
    ) -> Self:
        team, saved = cls.new(method, settings, **tuning), archive.header["team"]
        if tuple(saved["board"]) != team.board:
            raise ValueError("its tables are not for the grid in its settings")
        unpack_table("team/upper_", archive.arrays, team.upper)
        unpack_table("team/lower_", archive.arrays, team.lower)
        if method == "efficient":
            credit, visits = team.upper[:RELATIVE_ENTRIES].reshape(-1, 2).T
            if not ((credit >= 0) & (credit <= visits)).all():
                raise ValueError("its upper layer has credit that its visits cannot have earned")
        if method == "hmrl-rules" or "team/moves" in archive.arrays:
            team.follow(archive.arrays["team/moves"])
        team.standing = tuple(saved["standing"])
        cells = {cell for cell in team.standing if type(cell) is int and 0 <= cell < settings.size**2}
        if team.standing and not len(team.standing) == len(cells) == settings.hunters:
            raise ValueError("its hunters do not stand on cells of their own")
        return team
