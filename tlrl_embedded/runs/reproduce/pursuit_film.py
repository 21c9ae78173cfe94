"""An animation of a trained team's capture."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.team import Team
from tlrl_embedded.model.pursuit import PursuitSettings
from tlrl_embedded.runs.environments.pursuit import PursuitEnvironment
from tlrl_embedded.runs.pictures.gif import save_gif
from tlrl_embedded.runs.pictures.pursuit import draw_grid
from tlrl_embedded.runs.streams import EVALUATION_STREAM

CANDIDATES = 21
MAX_FRAMES, HELD_FRAMES, FRAME_SECONDS = 80, 6, 0.3


class Film(NamedTuple):
    positions: NDArray[np.int32]
    """(x, y) by step and piece."""
    captured: int


def typical_trial(environment: PursuitEnvironment, team: Team, seed: int) -> Film:
    """The median, by length, of a few fresh trials."""
    frozen = team.frozen()
    films = [Film(*environment.trace(frozen, EVALUATION_STREAM, seed, trial)) for trial in range(CANDIDATES)]
    return sorted(films, key=lambda film: len(film.positions))[CANDIDATES // 2]


def draw_film(film: Film, settings: PursuitSettings, method: str, path: Path) -> None:
    """Of a long trial, only the end."""
    last = len(film.positions) - 1
    pictures = [
        draw_grid(settings, film.positions[step].tolist(), -1, f"{method}, step {step}")
        for step in range(last)[-MAX_FRAMES:]
    ]
    outcome = "no capture" if film.captured < 0 else f"reward {settings.target_rewards[film.captured]:g}"
    end = draw_grid(
        settings, film.positions[last].tolist(), film.captured, f"{method}, step {last}: {outcome}"
    )
    save_gif([*pictures, *[end] * HELD_FRAMES], path, FRAME_SECONDS)
