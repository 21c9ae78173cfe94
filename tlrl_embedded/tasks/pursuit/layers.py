"""Which planner and walker each method of pursuit has, and their settings."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded._core.profit_sharing import RELATIVE_ENTRIES, ModularPlanner, RelativePlanner
from tlrl_embedded._core.team import Planner, ScriptedPlanner
from tlrl_embedded._core.walker import Walker
from tlrl_embedded.learning.checks import real, whole
from tlrl_embedded.learning.layout import ENTRY_BYTES, MAX_TABLE_BYTES, Layout
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.tasks.pursuit.settings import MOVES, SHIFTS, PursuitSettings

NO_MOVE = -1
MAX_MEMORY = 10_000
MAX_RUN_BYTES = 2**32
NEAR_FIELD, MIDDLE_FIELD, FAR_FIELD = 0.0, 1.0, 0.9

_PAPER = {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.05, "optimism": 0.0, "memory": 1000}
TUNING: dict[str, dict[str, float]] = {
    "efficient": {"alpha": 0.1, "gamma": 0.9, "epsilon": 0.02, "optimism": 0.0, "memory": 32, "prior": 5.0},
    "hmrl": _PAPER,
    "hmrl-no-atfield": _PAPER,
    "hmrl-rules": _PAPER,
    "random": {},
    "scripted": {},
}
_RANGES = {"alpha": (0, 1), "gamma": (0, 1), "epsilon": (0, 1), "optimism": (-1e9, 1e9), "prior": (1e-3, 1e9)}


def checked_tuning(method: str, given: Mapping[str, float]) -> dict[str, float]:
    """With the method's defaults filled in."""
    if method not in TUNING:
        raise ValueError(f"pursuit has no method {method!r}; choose from {', '.join(TUNING)}")
    for name in given.keys() - TUNING[method]:
        raise ValueError(f"{method} has no {name} on pursuit; it has {', '.join(TUNING[method]) or 'none'}")
    return {
        name: whole(name, value, 1, MAX_MEMORY) if name == "memory" else real(name, value, *_RANGES[name])
        for name, value in {**TUNING[method], **given}.items()
    }


def table_sizes(method: str, settings: PursuitSettings, teams: int = 1) -> tuple[int, int]:
    """The entries in a team's upper and lower layers. Refuses what is past the memory limits."""
    cells, span = settings.size**2, 2 * settings.size - 1
    upper, lower = 1, span * span * len(MOVES)
    if method == "efficient":
        upper = RELATIVE_ENTRIES + 2 * settings.targets
    elif _is_modular(method):
        upper = (
            settings.hunters * settings.targets * max(settings.hunters - 1, 1) * cells**3 + settings.targets
        )
        lower = settings.hunters * cells**2 * len(MOVES)
    size = (upper + lower) * ENTRY_BYTES
    if size > MAX_TABLE_BYTES:
        raise ValueError(
            f"{method}'s tables would take {math.ceil(size / 2**20):,} MiB, and the limit is "
            f'{MAX_TABLE_BYTES >> 20} MiB: use `method="efficient"`, a smaller pursuit.size or fewer pieces'
        )
    if size * teams > MAX_RUN_BYTES:
        raise ValueError(
            f"{teams} seeds' tables would take {size * teams >> 20:,} MiB, and the limit is "
            f"{MAX_RUN_BYTES >> 20:,} MiB: train at most {MAX_RUN_BYTES // size} seeds in one run"
        )
    return upper, lower


def new_planner(
    method: str, settings: PursuitSettings, tuning: Mapping[str, float], entries: NDArray[np.float64]
) -> Planner:
    if method == "random":
        return Planner()
    if method == "scripted":
        return ScriptedPlanner(settings.target_rewards)
    dy, dx = np.indices((settings.size, settings.size), dtype=float)
    distances = dx + dy if settings.distance == "manhattan" else np.sqrt(dx * dx + dy * dy)
    discount = settings.distance_discount or (1.15 if method == "efficient" else 1.3)
    nearness, memory = discount**-distances, int(tuning["memory"])
    if method == "efficient":
        return RelativePlanner(entries, nearness, settings.forgetting, memory, settings, tuning["prior"])
    field = np.select(
        [distances <= settings.near, distances <= settings.far], [NEAR_FIELD, MIDDLE_FIELD], FAR_FIELD
    )
    if method == "hmrl-no-atfield":
        field = np.ones_like(field)
    return ModularPlanner(
        entries, nearness, settings.forgetting, memory, settings, distances, field, tuning["epsilon"]
    )


def new_walker(
    method: str,
    settings: PursuitSettings,
    tuning: Mapping[str, float],
    entries: NDArray[np.float64],
    moves: NDArray[np.int8] | None,
    counts: NDArray[np.int64],
) -> Walker:
    """Rules and the script are tables that do not learn, whose ties leave the choice to chance."""
    cells, reach = settings.size**2, settings.size - 1
    axes = [
        Axis("hunter", 0, settings.hunters, settings.hunters),
        *(Axis(name, 0, cells, cells) for name in ("goal", "cell")),
        *(Axis(name, -reach, reach + 1, 2 * reach + 1) for name in ("dx", "dy")),
    ]
    layer = Layer(["hunter", "goal", "cell"] if _is_modular(method) and moves is None else ["dx", "dy"])
    alpha = tuning.get("alpha", 0)
    if moves is not None:
        entries, alpha = (moves[..., None] == np.arange(len(MOVES))).astype(float).ravel(), 0
    elif method == "scripted":
        dx, dy = np.indices(counts.shape[:2], dtype=float) - reach
        entries = np.stack([-abs(dx - x) - abs(dy - y) for x, y in SHIFTS], axis=-1).ravel()
    return Walker(
        Layout(axes, [layer], len(MOVES), alpha),
        entries,
        counts,
        gamma=tuning.get("gamma", 0),
        epsilon=tuning.get("epsilon", float(method == "random")),
        optimism=tuning.get("optimism", 0),
        sidesteps=moves is not None if settings.sidestep is None else settings.sidestep,
        looks_ahead=method in ("efficient", "scripted"),
    )


def _is_modular(method: str) -> bool:
    return method.startswith("hmrl")
