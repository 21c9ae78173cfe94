"""Makes and saves figures with no screen. Matplotlib is slow to import, so that waits until it is needed."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from tlrl_embedded.model.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def save_figure(figure: "Figure", path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())
