"""The printed board that calibrates a lens, and how to find it in a frame."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

MAX_CORNERS_A_SIDE = 20
MIN_CHARUCO_CORNERS = 12
SEARCH_WIDTH = 1280
"""A larger photograph is searched at this width, and only refined at its own."""
DICTIONARIES = cv2.aruco.DICT_4X4_250, cv2.aruco.DICT_5X5_250, cv2.aruco.DICT_6X6_250, cv2.aruco.DICT_7X7_250
"""We print the first. A bought board may have any; those of 50, 100 and 1000 start with the same markers."""


@dataclass(frozen=True)
class View:
    """The corners that one frame shows: in metres on the board, and in pixels."""

    points: NDArray[np.float32]
    pixels: NDArray[np.float32]


@dataclass(frozen=True)
class Board:
    columns: int = 9
    rows: int = 6
    """Inner corners, where four squares meet."""
    square: float = 0.025
    charuco: bool = False

    def __post_init__(self) -> None:
        if not all(3 <= side <= MAX_CORNERS_A_SIDE for side in (self.columns, self.rows)):
            raise ValueError(f"a board needs 3 to {MAX_CORNERS_A_SIDE} inner corners a side, not {self}")
        if not 0.005 <= self.square <= 0.2:
            raise ValueError(f"a board's squares must be 5 to 200 mm, not {self.square * 1000:g} mm")

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows} {'ChArUco board' if self.charuco else 'chessboard'}"

    def pattern(self) -> NDArray[np.bool_]:
        """True where there is ink. The top left square is black."""
        across, down = self.columns + 1, self.rows + 1
        if self.charuco:
            # Eight cells to a square: a marker's six, and one of paper on each side.
            image = self._charuco().generateImage((80 * across, 80 * down))
            return np.asarray(image[5::10, 5::10] == 0)
        return np.asarray(np.indices((down, across)).sum(axis=0) % 2 == 0)

    def find(self, frame: MatLike) -> View | None:
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        return self._find_charuco(grey) if self.charuco else self._find_chessboard(grey)

    def _points(self) -> NDArray[np.float32]:
        places = [(column, row, 0) for row in range(self.rows) for column in range(self.columns)]
        return np.array(places, np.float32) * np.float32(self.square)

    def _find_chessboard(self, grey: MatLike) -> View | None:
        scale = min(1.0, SEARCH_WIDTH / max(grey.shape))
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        found, corners = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=flags)
        if not found:
            return None
        grid = (np.asarray(corners).reshape(self.rows, self.columns, 2) + 0.5) / scale - 0.5
        spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
        return View(self._points(), _refined(grey, grid, spacing / 3))

    def _find_charuco(self, grey: MatLike) -> View | None:
        # Before 4.6, OpenCV began an even number of rows with a white square, as many bought boards do.
        patterns = (False, True) if self.rows % 2 else (False,)
        boards = (self._charuco(*kind) for kind in product(DICTIONARIES, patterns))
        return next(filter(None, (self._view_of(board, grey) for board in boards)), None)

    def _view_of(self, board: "cv2.aruco.CharucoBoard", grey: MatLike) -> View | None:
        corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
        if ids is None or len(ids) < MIN_CHARUCO_CORNERS:
            return None
        points = self._points()[np.ravel(ids)]
        if min(len(np.unique(points[:, axis])) for axis in (0, 1)) < 3:
            return None
        pixels = np.asarray(corners, np.float32).reshape(-1, 2)
        spacing = np.median(np.linalg.norm(np.diff(pixels, axis=0), axis=1))
        # OpenCV's versions disagree by half a pixel until refined. The window must stay clear of the markers.
        return View(points, _refined(grey, pixels, spacing / 10))

    def _charuco(self, dictionary: int = DICTIONARIES[0], legacy: bool = False) -> "cv2.aruco.CharucoBoard":
        codes = cv2.aruco.getPredefinedDictionary(dictionary)
        squares = self.columns + 1, self.rows + 1
        board = cv2.aruco.CharucoBoard(squares, self.square, 0.75 * self.square, codes)
        board.setLegacyPattern(legacy)
        return board


def _refined(grey: MatLike, corners: NDArray[np.floating], reach: float | np.floating) -> NDArray[np.float32]:
    window = (max(2, int(reach)),) * 2
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)
    start = corners.astype(np.float32).reshape(-1, 1, 2)
    return np.asarray(cv2.cornerSubPix(grey, start, window, (-1, -1), until), np.float32).reshape(-1, 2)
