"""A layout's walls, boxes, discs, map, markers and pushable things, as MuJoCo's geoms."""

import colorsys
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import mujoco
import numpy as np

from tlrl_embedded.model.layout import Layout, Marker, OccupancyMap, Point, Pushable
from tlrl_embedded.platforms.mujoco.scenery import (
    GHOST,
    HIDDEN,
    PLASTER,
    SOLID,
    Shape,
    about_z,
    add_cylinder,
    add_picture,
    rgba,
)

BOUNDARY_THICKNESS, BOARD_THICKNESS = 0.01, 0.004
MAX_BLOCKS = 20_000
PUSHABLE_KILOGRAMS_PER_SQUARE_METRE, PUSHABLE_FRICTION = 10.0, 0.3


class Block(NamedTuple):
    """A box that stands on the floor, with its length along its heading."""

    x: float
    y: float
    heading: float
    length: float
    width: float
    height: float


def add_solids(spec: mujoco.MjSpec, layout: Layout) -> None:
    blocks = list(_blocks(layout))
    for x, y, heading, length, width, height in blocks:
        spec.worldbody.add_geom(
            type=Shape.mjGEOM_BOX,
            size=[length / 2, width / 2, height / 2],
            pos=[x, y, height / 2],
            quat=about_z(heading),
            group=HIDDEN,
        )
    # The boxes only collide. A map has thousands, and one mesh is far quicker to draw and to cast rays at.
    spec.worldbody.add_geom(
        type=Shape.mjGEOM_MESH,
        meshname=_add_mesh(spec, blocks),
        rgba=rgba(PLASTER),
        **GHOST | {"group": SOLID},
    )
    for disc in layout.disc:
        column = spec.worldbody.add_body(pos=[*disc.at, 0])
        add_cylinder(column, disc.radius, 0, disc.height or layout.wall_height, rgba=rgba(PLASTER))
    for marker in layout.marker:
        _add_print(spec, marker)


def add_pushable(spec: mujoco.MjSpec, thing: Pushable, name: str) -> None:
    """Its weight is in its foot, so that it slides where it might topple."""
    body = spec.worldbody.add_body(name=name, explicitinertial=True, ipos=[0, 0, thing.height / 20])
    body.add_freejoint(name=name)
    body.mass = PUSHABLE_KILOGRAMS_PER_SQUARE_METRE * math.pi * thing.radius**2
    body.inertia = [body.mass * thing.radius**2 / 2] * 3
    paint = rgba(colorsys.hsv_to_rgb(thing.hue / 360, 0.9, 235))
    add_cylinder(body, thing.radius, 0, thing.height, rgba=paint, friction=[PUSHABLE_FRICTION, 0, 0])


def _blocks(layout: Layout) -> Iterator[Block]:
    tall = layout.wall_height
    if layout.map:
        yield from _map_blocks(layout.map, tall)
    else:
        left, bottom, right, top = layout.bounds
        corners = layout.outline or ((left, bottom), (right, bottom), (right, top), (left, top))
        sides = list(pairwise([*corners, corners[0]]))
        anticlockwise = sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in sides) > 0
        outwards = -BOUNDARY_THICKNESS / 2 if anticlockwise else BOUNDARY_THICKNESS / 2
        yield from (_between(a, b, BOUNDARY_THICKNESS, tall, leftwards=outwards) for a, b in sides if a != b)
    for wall in layout.wall:
        for a, b in pairwise(wall.points):
            if a != b:
                yield _between(a, b, wall.thickness, wall.height or tall, beyond=wall.thickness / 2)
    for box in layout.box:
        yield Block(*box.at, math.radians(box.heading_deg), *box.size, box.height or tall)
    for marker in layout.marker:
        top = marker.elevation + marker.board / 2
        yield Block(*marker.at, math.radians(marker.heading_deg), BOARD_THICKNESS, marker.board, top)


def _between(
    a: Point, b: Point, width: float, height: float, leftwards: float = 0, beyond: float = 0
) -> Block:
    heading = math.atan2(b[1] - a[1], b[0] - a[0])
    x = (a[0] + b[0]) / 2 - leftwards * math.sin(heading)
    y = (a[1] + b[1]) / 2 + leftwards * math.cos(heading)
    return Block(x, y, heading, math.dist(a, b) + 2 * beyond, width, height)


def _map_blocks(grid: OccupancyMap, height: float) -> Iterator[Block]:
    """The cells that border free ones: each run along a row, grown over the rows that repeat it."""
    free = np.pad(grid.free(), 2).astype(np.int8)
    border = cv2.dilate(free.view(np.uint8), np.ones((3, 3), np.uint8)).view(np.int8) - free
    began: dict[tuple[int, int], int] = {}
    count, (x, y, yaw), cell = 0, grid.origin, grid.resolution
    for row, cells in enumerate(border):
        ends = np.flatnonzero(np.diff(cells)).tolist()
        runs = {run: began.pop(run, row) for run in zip(ends[::2], ends[1::2], strict=True)}
        if (count := count + len(began)) > MAX_BLOCKS:
            raise ValueError(
                f"the map needs over {MAX_BLOCKS:,} boxes in MuJoCo; clean its speckle, or crop it"
            )
        for (start, end), first in began.items():
            along, across = cell * ((start + end) / 2 - 1), cell * ((first + row) / 2 - 2)
            yield Block(
                x + along * math.cos(yaw) - across * math.sin(yaw),
                y + along * math.sin(yaw) + across * math.cos(yaw),
                yaw,
                cell * (end - start),
                cell * (row - first),
                height,
            )
        began = runs


def _add_mesh(spec: mujoco.MjSpec, blocks: list[Block]) -> str:
    """The four sides and the top of each block. No two share a vertex, so that each is lit flat."""
    ring = [(1, -1), (1, 1), (-1, 1), (-1, -1)]
    faces = [[(*a, 0), (*b, 0), (*b, 1), (*a, 1)] for a, b in pairwise([*ring, ring[0]])]
    ahead, aside, up = np.reshape([*faces, [(*corner, 1) for corner in ring]], (-1, 3)).T
    x, y, heading, length, width, height = np.array(blocks).T[..., None]
    flat = x + 1j * y + np.exp(1j * heading) * (ahead * length + 1j * aside * width) / 2
    mesh = spec.add_mesh(
        name="solids",
        uservert=np.stack([flat.real, flat.imag, up * height], axis=-1).ravel(),
        userface=np.add.outer(np.arange(0, flat.size, 4), [0, 1, 2, 0, 2, 3]).ravel(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    return str(mesh.name)


def _add_print(spec: mujoco.MjSpec, marker: Marker) -> None:
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    cells = np.pad(dictionary.generateImageMarker(marker.aruco, 6), 1, constant_values=255)
    paper = np.where(cells, 242, 35).repeat(32, axis=0).repeat(32, axis=1)
    board = spec.worldbody.add_body(pos=[*marker.at, 0], quat=about_z(math.radians(marker.heading_deg)))
    board.add_geom(
        type=Shape.mjGEOM_PLANE,
        size=[marker.board / 2, marker.board / 2, marker.board],
        pos=[BOARD_THICKNESS / 2 + 0.0005, 0, marker.elevation],
        quat=[1, 1, 1, 1],  # It faces along the board's x axis, with its top up.
        material=add_picture(spec, np.dstack([paper] * 3)),
        **GHOST,
    )
