# cython: boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""The pursuit task: hunters on a grid surround one of several targets, which wander at random."""

from array import array
from collections.abc import Sequence

from tlrl_embedded._core.world import NativeWorld, uniform
from tlrl_embedded.tasks.pursuit.settings import MOVES, PursuitSettings, destinations


class PursuitWorld(NativeWorld):
    """A move is that of the hunter whose `turn` it is. After the last hunter's, the targets move.

    The observation is each hunter's cell, each target's, and then the captured target's number or -1.
    `start` places the targets anew, and the hunters only the first time.
    """

    def __init__(self, settings: PursuitSettings) -> None:
        self.size, self.hunters, self.targets = settings.size, settings.hunters, settings.targets
        self._pieces, self._max_steps = self.hunters + self.targets, settings.max_steps
        super().__init__(self._pieces + 1, len(MOVES))
        self._rewards = array("d", settings.target_rewards)
        self._best_reward = max(settings.target_rewards)
        self._destinations = array("i", destinations(self.size).tobytes())
        self._cells = array("i", [0] * self._pieces)
        self._occupants = array("i", [-1] * self.size * self.size)
        self._choices = array("i", [0] * len(MOVES))
        self.turn, self.steps, self.captured, self._placed = 0, 0, -1, 0

    def positions(self) -> list[tuple[int, int]]:
        """The (x, y) of each hunter, and then of each target."""
        return [(cell % self.size, cell // self.size) for cell in self._cells]

    def place(self, cells: Sequence[int]) -> None:
        """Clears the grid and stands the first pieces, hunters before targets, on these cells."""
        count = self.size * self.size
        if len(cells) > self._pieces or len(set(cells) & set(range(count))) != len(cells):
            raise ValueError(f"give at most {self._pieces} different cells from 0 to {count - 1}")
        self._lift_from(0)
        for cell in cells:
            self._add(cell)

    def move_hunters(self, moves: Sequence[int]) -> None:
        """A whole step: a move for each hunter, and then the targets' own."""
        if len(moves) != self.hunters or not set(moves) <= set(range(self.actions)):
            raise ValueError(f"give each of the {self.hunters} hunters a move from 0 to {self.actions - 1}")
        if self._placed < self._pieces or self.terminated or self.truncated:
            raise RuntimeError("no trial is open: call start() first")
        for move in moves:
            self.move(move)

    def reset(self) -> None:
        self._lift_from(self.hunters)
        while self._placed < self._pieces:
            cell = self._random_below(self.size * self.size)
            if self._occupants[cell] < 0:
                self._add(cell)
        self.turn, self.steps, self.captured = 0, 0, -1
        self.observation[self._pieces] = -1

    def move(self, action: int) -> None:
        self._shift(self.turn, self._destinations[5 * self._cells[self.turn] + action])
        self.turn += 1
        if self.turn < self.hunters:
            return
        self.turn = 0
        self.steps += 1
        if not self._capture():
            for piece in range(self.hunters, self._pieces):
                self._wander(piece)
            self.truncated = not self._capture() and self.steps >= self._max_steps

    def _wander(self, piece: int) -> None:
        here = self._cells[piece]
        free = 0
        for move in range(4):
            self._choices[free] = self._destinations[5 * here + move]
            free += self._occupants[self._choices[free]] < 0
        self._choices[free] = here
        self._shift(piece, self._choices[self._random_below(free + 1)])

    def _capture(self) -> bool:
        """Ends the trial if a target is surrounded. Of several, each is as likely to be the one."""
        found = 0
        for target in range(self.targets):
            if self._surrounded(self._cells[self.hunters + target]):
                found += 1
                if self._random_below(found) == 0:
                    self.captured = target
        if found:
            self.terminated = True
            self.observation[self._pieces] = self.captured
            self.reward = self._rewards[self.captured]
            self.success = self.reward == self._best_reward
        return found > 0

    def _surrounded(self, cell: int) -> bool:
        """A move off the grid leads back to the target itself, so a wall blocks as a piece does."""
        lowest = self._pieces
        for move in range(4):
            lowest = min(lowest, self._occupants[self._destinations[5 * cell + move]])
        return 0 <= lowest < self.hunters

    def _shift(self, piece: int, cell: int) -> None:
        here = self._cells[piece]
        cell += (here - cell) * (self._occupants[cell] >= 0)  # a branch here would often be mispredicted
        self._occupants[here] = -1
        self._stand(piece, cell)

    def _add(self, cell: int) -> None:
        self._stand(self._placed, cell)
        self._placed += 1

    def _stand(self, piece: int, cell: int) -> None:
        self._cells[piece] = cell
        self._occupants[cell] = piece
        self.observation[piece] = cell

    def _lift_from(self, first: int) -> None:
        while self._placed > first:
            self._placed -= 1
            self._occupants[self._cells[self._placed]] = -1

    def _random_below(self, count: int) -> int:
        return int(uniform(self) * count)
