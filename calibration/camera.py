"""Fits a lens to views of a printed board."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from calibration.boards import Board, View
from calibration.camera_lens import Lens
from calibration.fit import PoorFit

MIN_VIEWS, MAX_VIEWS = 6, 60
MIN_MOVE = 0.04
"""A view is new when its corners are this far, in frame widths, from those of each view before it."""
MIN_TILT_DEG = 15.0
MAX_ERROR = 1 / 640
"""In frame widths."""
MAX_FOCAL_DOUBT = 0.01


@dataclass(frozen=True)
class Solution:
    lens: Lens
    errors: list[float]
    """Each view's RMS reprojection error in pixels."""
    error: float
    focal_doubt: float
    """The focal length's standard deviation, as a share of it."""
    tilt_deg: float
    """The largest angle between the board's planes in two views."""


class Survey:
    """Gathers distinct views of a board, then solves for the lens."""

    def __init__(self, board: Board) -> None:
        self._board, self._frames, self._size = board, 0, (0, 0)
        self.views: list[View] = []

    def add(self, frame: MatLike) -> bool:
        """Whether the frame gave a new view."""
        size = frame.shape[1], frame.shape[0]
        if self._frames and size != self._size:
            raise ValueError(
                "the frames differ in size ({}x{} and {}x{}): take them all in one mode".format(
                    *self._size, *size
                )
            )
        self._frames, self._size = self._frames + 1, size
        view = self._board.find(frame) if len(self.views) < MAX_VIEWS else None
        if view is None or any(_move(view, known) < MIN_MOVE * size[0] for known in self.views):
            return False
        self.views.append(view)
        return True

    def solve(self) -> tuple[Lens, str]:
        """The lens, and a report of its error."""
        if len(self.views) < MIN_VIEWS:
            raise PoorFit(
                f"{self._frames} frames gave {len(self.views)} distinct views of a {self._board}, and "
                f"{MIN_VIEWS} are needed: --board counts inner corners, across and then down, "
                "and the board must move between views"
            )
        solution = _best(self.views, self._size)
        limit = max(3 * float(np.median(solution.errors)), 0.5 * MAX_ERROR * self._size[0])
        sharp = [view for view, error in zip(self.views, solution.errors, strict=True) if error <= limit]
        if MIN_VIEWS <= len(sharp) < len(self.views):
            solution = _best(sharp, self._size)
        _check(solution)
        return solution.lens, (
            f"{solution.lens}\nReprojection error {solution.error:.2f} px over {len(solution.errors)} views "
            f"from {self._frames} frames; focal length +- {solution.focal_doubt:.2%}."
        )


def _move(view: View, other: View) -> float:
    """How far the corners that both show have moved, on average."""
    mine, theirs = np.nonzero((view.points[:, None] == other.points).all(axis=2))
    if len(mine) == 0:
        return math.inf
    return float(np.linalg.norm(view.pixels[mine] - other.pixels[theirs], axis=1).mean())


def _best(views: list[View], size: tuple[int, int]) -> Solution:
    """k3 runs wild where no corner was seen, so it is used only when it clearly helps."""
    plain, full = _solve(views, size, cv2.CALIB_FIX_K3), _solve(views, size, 0)
    return full if not full.lens.doubt() and (full.error < 0.9 * plain.error or plain.lens.doubt()) else plain


def _solve(views: list[View], size: tuple[int, int], flags: int) -> Solution:
    points, pixels = [view.points for view in views], [view.pixels for view in views]
    try:
        error, matrix, terms, turns, _, deviations, _, errors = cv2.calibrateCameraExtended(
            points, pixels, size, np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error as failure:
        raise PoorFit("no lens fits these views: tilt the board a different way in each") from failure
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return Solution(
        Lens(*size, fx, fy, cx, cy, tuple(np.ravel(terms).tolist())),
        np.ravel(errors).tolist(),
        error,
        float(np.ravel(deviations)[0] / abs(fx)),
        math.degrees(math.acos(min(np.abs(normals @ normals.T).min(), 1))),
    )


def _check(solution: Solution) -> None:
    limit = max(MAX_ERROR * solution.lens.width, 0.5)
    if not solution.error <= limit:
        raise PoorFit(
            f"the reprojection error is {solution.error:.2f} px, over the limit of {limit:.2f}: "
            "glue the board to something flat, hold it still, and fix the focus"
        )
    if not (solution.tilt_deg >= MIN_TILT_DEG and solution.focal_doubt <= MAX_FOCAL_DOUBT):
        raise PoorFit(
            "these views do not settle the focal length: bring the board nearer, "
            "and tilt it by about 30 degrees left, right, up and down"
        )
    if doubt := solution.lens.doubt():
        raise PoorFit(f"the fitted lens is implausible: {doubt}. Show the board in every corner of the frame")
