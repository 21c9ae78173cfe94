"""Moves near a motionless agent, to give the predictor something to learn from."""

from collections.abc import Sequence

from tlrl_embedded.learning.predictor import Predictor, View
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.primitives import PRIMITIVES
from tlrl_embedded.tasks.task import Task

# Radians off the agent. A neck that tracked it perfectly would hold it still in the image.
GLANCES = {"right": -0.3, "straight": 0.0, "left": 0.3}


class Wander(Task):
    """Run it with random actions; `moves` collects the views before and after each."""

    axes = ()
    layers = ()
    actions = tuple(f"{primitive}, glancing {glance}" for glance in GLANCES for primitive in PRIMITIVES)

    def __init__(self, profile: Profile, predictor: Predictor) -> None:
        super().__init__(profile, predictor)
        self.moves: list[tuple[View, View]] = []
        self._glances = list(GLANCES.values())
        self._last_view: View | None = None

    def command(self, action: int) -> Command:
        glance, primitive = divmod(action, len(PRIMITIVES))
        command = super().command(primitive)
        return Command(command.left, command.right, command.neck + self._glances[glance])

    def observe(self) -> Sequence[float]:
        before, self._last_view = self._last_view, self.view()
        if before is not None and self._last_view is not None:
            self.moves.append((before, self._last_view))
        return ()

    def judge(self) -> tuple[float, bool]:
        return 0.0, False
