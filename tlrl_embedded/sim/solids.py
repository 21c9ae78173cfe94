"""Turns a layout's walls, boxes, boards and map into upright faces, and lists them by where they are."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.layout import Layout, OccupancyMap, direction

Array = NDArray[np.float64]

BOARD_THICKNESS = 0.004
MAX_EDGES = 200_000
MAX_LISTED = 4_000_000


def blocks_of(layout: Layout) -> list[tuple[Array, float]]:
    """The corners, anticlockwise, and the height of each rectangular solid. Markers' boards come first."""
    blocks = []
    for marker in layout.marker:
        corners = _rectangle(marker.at, direction(marker.heading_deg), BOARD_THICKNESS, marker.board)
        blocks.append((corners, marker.elevation + marker.board / 2))
    for box in layout.box:
        corners = _rectangle(box.at, direction(box.heading_deg), *box.size)
        blocks.append((corners, box.height or layout.wall_height))
    for wall in layout.wall:
        for (x1, y1), (x2, y2) in pairwise(wall.points):
            if span := math.dist((x1, y1), (x2, y2)):
                middle, along = ((x1 + x2) / 2, (y1 + y2) / 2), ((x2 - x1) / span, (y2 - y1) / span)
                corners = _rectangle(middle, along, span + wall.thickness, wall.thickness)
                blocks.append((corners, wall.height or layout.wall_height))
    return blocks


def edges_of(layout: Layout) -> Array:
    """Rows of x1, y1, x2, y2 and height, with the solid on the left. Row 4n is the face of marker n."""
    parts = [(_sides(corners), height) for corners, height in blocks_of(layout)]
    if layout.outline:
        sides = _sides(np.array(layout.outline))
        anticlockwise = (sides[:, 0] * sides[:, 3] - sides[:, 1] * sides[:, 2]).sum() > 0
        sides = sides[(sides[:, :2] != sides[:, 2:]).any(axis=1)]
        parts.append((np.roll(sides, 2, axis=1) if anticlockwise else sides, layout.wall_height))
    if layout.map:
        parts.append((_shores(layout.map), layout.wall_height))
    return np.vstack([np.empty((0, 5)), *(np.insert(sides, 4, height, axis=1) for sides, height in parts)])


def discs_of(layout: Layout) -> Array:
    """Rows of x, y, radius and height."""
    rows = [(*disc.at, disc.radius, disc.height or layout.wall_height) for disc in layout.disc]
    return np.array(rows, float).reshape(-1, 4)


def index(
    edges: Array, discs: Array, corner: tuple[float, float], square: float, shape: tuple[int, int]
) -> tuple[NDArray[np.intc], NDArray[np.intc]]:
    """Where each square's list starts, and the lists of faces end to end. Discs count on from the edges."""
    # Cut short, so that a slanting edge is not listed all over the rectangle that it spans.
    steps = edges[:, 2:4] - edges[:, :2]
    counts = np.ceil(np.hypot(*steps.T) / square).astype(int)
    owners, nth = _numbered(counts)
    strides = steps[owners] / counts[owners, None]
    ends = edges[owners, :2] + np.stack([nth[:, None] * strides, (nth[:, None] + 1) * strides])
    low = np.vstack([ends.min(axis=0), discs[:, :2] - discs[:, 2:3]]) - 1e-6
    high = np.vstack([ends.max(axis=0), discs[:, :2] + discs[:, 2:3]]) + 1e-6
    first, last = ((np.stack([low, high]) - corner) // square).astype(int).clip(0, np.subtract(shape, 1))
    widths, heights = (last - first + 1).T
    pieces, nth = _numbered(widths * heights)
    squares = (first[pieces, 1] + nth // widths[pieces]) * shape[0] + first[pieces, 0] + nth % widths[pieces]
    faces = np.concatenate([owners, len(edges) + np.arange(len(discs))])[pieces]
    squares, faces = np.divmod(np.unique(squares << 32 | faces), 1 << 32)
    starts = np.searchsorted(squares, np.arange(math.prod(shape) + 1))
    return starts.astype(np.intc), faces.astype(np.intc)


def _numbered(counts: NDArray[np.int_]) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """For groups of those sizes: each member's group, and its place in it."""
    if counts.sum() > MAX_LISTED:
        raise ValueError("the world has too many large solids to simulate; are its lengths in metres?")
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups]


def _rectangle(centre: tuple[float, float], along: tuple[float, float], length: float, width: float) -> Array:
    """Its first side is the one ahead."""
    ahead, aside = np.multiply(along, length / 2), np.multiply((-along[1], along[0]), width / 2)
    return np.asarray(np.array([ahead - aside, ahead + aside, aside - ahead, -ahead - aside]) + centre)


def _sides(corners: Array) -> Array:
    return np.hstack([corners, np.roll(corners, -1, axis=0)])


def _shores(grid: OccupancyMap) -> Array:
    """The lines between free cells and all others, with each straight run as one."""
    free, runs = np.pad(grid.free(), 1), []
    for turned, cells in enumerate([free, free.T]):
        for free_below, shore in enumerate([cells[1:] & ~cells[:-1], cells[:-1] & ~cells[1:]]):
            changes = shore[:, 1:] != shore[:, :-1]
            if np.count_nonzero(changes) > MAX_EDGES / 2:
                raise ValueError(f"the map has over {MAX_EDGES:,} edges; clean its speckle, or crop it")
            ends = np.argwhere(changes).reshape(-1, 2, 2)
            runs.append(ends[:, :: 1 if free_below != turned else -1, :: 1 if turned else -1])
    return grid.to_world(np.vstack(runs).astype(float)).reshape(-1, 4)
