"""Draws the collar, the posts and the board true to scale. Lengths here are in millimetres."""

import colorsys
import io
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from calibration.boards import Board
from tlrl_embedded.model.markers import COLLAR, POSTS, Colours
from tlrl_embedded.model.profile import Profile

A4 = (297.0, 210.0)
MARGIN, FOOTER, TAB, RULER = 12.0, 22.0, 8.0, 100.0
MM_PER_INCH = 25.4
PLACES = ("Left", "Middle", "Right")


class _Page:
    """Landscape A4, or larger if the drawing needs it. `y` counts down from the drawing's top."""

    def __init__(self, width: float, height: float) -> None:
        self.size = max(A4[0], width + 2 * MARGIN), max(A4[1], height + MARGIN + FOOTER)
        self.figure = Figure(figsize=(self.size[0] / MM_PER_INCH, self.size[1] / MM_PER_INCH))
        self.axes = self.figure.add_axes((0, 0, 1, 1))
        self.axes.set(xlim=(-MARGIN, self.size[0] - MARGIN), ylim=(self.size[1] - MARGIN, -MARGIN))
        self.axes.set_axis_off()
        self.foot = self.size[1] - MARGIN - 10
        self.box(0, self.foot - 1, RULER, 1, "black")
        self.text(RULER + 3, self.foot, f"This bar must measure {RULER:g} mm. Print at 100%, on matt paper.")

    def box(self, x: float, y: float, width: float, height: float, colour: str | tuple[float, ...]) -> None:
        self.axes.add_patch(Rectangle((x, y), width, height, facecolor=colour, linewidth=0))

    def text(self, x: float, y: float, words: str, rotation: float = 0) -> None:
        self.axes.text(x, y, words, fontsize=8, rotation=rotation)

    def wrapper(self, x: float, y: float, size: tuple[float, float], rows: Sequence[Sequence[str]]) -> None:
        """A strip to wrap round a cylinder, in equal panels, with a tab that goes under the joint."""
        width, height = size[0] / len(rows[0]), size[1] / len(rows)
        self.box(x + size[0], y, TAB, size[1], "0.88")
        self.text(x + size[0] + 2.5, y + size[1] / 2 + 3, "glue", rotation=90)
        for row, names in enumerate(rows):
            for column, name in enumerate(names):
                # The standard hues: a profile's own describe how its camera sees them.
                ink = colorsys.hsv_to_rgb(getattr(Colours(), name) / 360, 1, 0.95)
                self.box(x + column * width, y + row * height, width, height, ink)


def markers_pdf(profile: Profile, board: Board) -> tuple[bytes, str]:
    """The PDF, and a line about each of its pages."""
    pages = {"the collar": _collar(profile), "the posts": _posts(profile), f"a {board}": _board(board)}
    file = io.BytesIO()
    with PdfPages(file, metadata={"Title": "Markers", "CreationDate": None}) as pdf:
        for page in pages.values():
            pdf.savefig(page.figure)
    lines = [
        f"Page {number}: {name}, on "
        + ("A4." if page.size == A4 else "{:.0f} x {:.0f} mm: larger than A4.".format(*page.size))
        for number, (name, page) in enumerate(pages.items(), 1)
    ]
    return file.getvalue(), "\n".join(lines)


def _collar(profile: Profile) -> _Page:
    collar = profile.collar
    size = 1000 * math.pi * collar.diameter, 1000 * collar.height
    page = _Page(size[0] + TAB, size[1] + 6)
    page.text(
        0,
        4,
        f"Collar: {1000 * collar.diameter:g} mm across, lower edge {1000 * collar.bottom:g} mm "
        "above the floor. This side up. The joint faces forwards.",
    )
    page.wrapper(0, 6, size, [COLLAR])
    return page


def _posts(profile: Profile) -> _Page:
    posts = profile.posts
    size = 1000 * math.pi * posts.diameter, 1000 * posts.height
    across, down = size[0] + TAB + 2, size[1] + 7
    page = _Page(2 * across, 2 * down)
    for number, (place, code) in enumerate(zip(PLACES, POSTS, strict=True)):
        x, y = number % 2 * across, number // 2 * down
        page.text(x, y + 4, f"{place} post, seen from inside the arena. This side up.")
        page.wrapper(x, y + 6, size, [[name] for name in reversed(code)])
    page.text(
        across,
        down + 12,
        f"Posts: {1000 * posts.diameter:g} mm across, lower edge {1000 * posts.bottom:g} mm above the floor.",
    )
    return page


def _board(board: Board) -> _Page:
    square, ink = 1000 * board.square, board.pattern()
    page = _Page((board.columns + 1) * square, (board.rows + 1) * square)
    cell = (board.columns + 1) * square / ink.shape[1]
    # One path for all the ink, so that no hairline shows between its cells.
    outlines = np.argwhere(ink)[:, None, ::-1] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    path = Path.make_compound_path_from_polys(outlines * cell)
    page.axes.add_artist(PathPatch(path, facecolor="black", linewidth=0))
    options = f"--board {board.columns}x{board.rows} --square {square:g}" + " --charuco" * board.charuco
    page.text(RULER + 3, page.foot - 4, f"tlrl-calibrate camera {options}")
    return page
