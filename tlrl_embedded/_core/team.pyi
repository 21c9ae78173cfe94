import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.walker import Walker
from tlrl_embedded._core.world import NativeWorld

class Planner: ...

class ScriptedPlanner(Planner):
    def __init__(self, rewards: tuple[float, ...]) -> None: ...

def play_trials(
    planner: Planner,
    walker: Walker,
    world: NativeWorld,
    destinations: NDArray[np.int32],
    key: int,
    first: int,
    count: int,
    learning: bool,
    film: NDArray[np.int32] | None,
) -> NDArray[np.float64]: ...
