"""Reads a world.toml, or the YAML of a ROS occupancy map."""

import math
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from tlrl_embedded.model.files import read_limited
from tlrl_embedded.model.layout import MAX_CELLS, Layout, OccupancyMap, direction
from tlrl_embedded.model.settings import Settings
from tlrl_embedded.sim.room import Room, room_of
from tlrl_embedded.sim.solids import BOARD_THICKNESS
from tlrl_embedded.tasks.profile_file import read_toml

MAX_STORED = 500_000
"""The characters that a world may take in each policy and recording."""

Threshold = Annotated[float, Field(ge=0, le=1)]


class MapFile(Settings):
    """The keys that Nav2's map server reads."""

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=10)
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: Threshold
    free_thresh: Threshold
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @field_validator("mode", mode="before")
    @classmethod
    def _in_any_case(cls, mode: object) -> object:
        return mode.lower() if isinstance(mode, str) else mode


def read_world(path: Path) -> Layout:
    """A map that is given alone gets one partner, since it cannot list any."""
    values: dict[str, Any]
    if path.suffix.lower() in (".yaml", ".yml"):
        values = {"map": read_map(path), "partner": [{}]}
    elif path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise ValueError(f"{path} is a picture, which has no scale; name the map's YAML file")
    else:
        values = read_toml(path, "a world")
        if "map" in values:
            if not isinstance(values["map"], str):
                raise ValueError(f'{path}: map must name a YAML file, as in map = "office.yaml"')
            values["map"] = read_map(path.parent / values["map"])
        for table, field in Layout.model_fields.items():
            if field.default == () and isinstance(values.get(table), dict):
                raise ValueError(f"{path}: write [[{table}]], with two brackets, since there may be several")
    layout = Layout.parse(values, str(path))
    if len(layout.model_dump_json()) > MAX_STORED:
        raise ValueError(f"{path} has too much detail for a run to store; simplify it, or crop it")
    try:
        _check_fittings(room_of(layout))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return layout


def read_map(path: Path) -> OccupancyMap:
    """Cropped to its free cells."""
    import yaml

    try:
        # All values as text, for MapFile to convert: PyYAML's own rules differ from those of ROS's parser.
        values = yaml.load(read_limited(path, 1, "a map's YAML"), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{path} is not YAML: {' '.join(str(error).split()):.200}") from error
    if not isinstance(values, dict):
        raise ValueError(f"{path} is no map's YAML, which has keys such as image and resolution")
    about = MapFile.parse({key: values[key] for key in MapFile.model_fields if key in values}, str(path))
    free = _free_cells(path.parent / about.image, about)[::-1]
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    if not len(rows):
        raise ValueError(f"{path} has no free cell; check its negate and free_thresh")
    x, y, yaw = about.origin
    across, up = about.resolution * int(columns[0]), about.resolution * int(rows[0])
    origin = (
        x + across * math.cos(yaw) - up * math.sin(yaw),
        y + across * math.sin(yaw) + up * math.cos(yaw),
        yaw,
    )
    grid = OccupancyMap.of(
        free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], about.resolution, origin
    )
    return OccupancyMap.parse(dict(grid), str(path))


def _check_fittings(room: Room) -> None:
    """A marker that is inside its wall would never be seen, and nothing would say why."""
    cage = room.layout.cage
    for marker in room.layout.marker:
        ux, uy = direction(marker.heading_deg)
        x, y = marker.at[0] + BOARD_THICKNESS * ux, marker.at[1] + BOARD_THICKNESS * uy
        depth = room.crossing(x, y, ux, uy, 0.0, room.layout.side)
        if room.struck >= 0 and room.leaving:
            raise ValueError(
                f"{marker.name!r} is {depth + BOARD_THICKNESS:.3g} m inside a solid; put it on the surface"
            )
        if room.cast(x, y, ux, uy, marker.size) < marker.size:
            raise ValueError(f"{marker.name!r} faces a wall; its heading_deg is the way that its face looks")
    if cage:
        (x, y), (ux, uy) = cage.at, cage.axis
        if abs(room.cast(x - 0.1 * ux, y - 0.1 * uy, ux, uy, 1.0) - 0.1) > 0.015:
            raise ValueError("the cage must be at the surface of a wall, with its heading_deg into that wall")


def _free_cells(path: Path, about: MapFile) -> NDArray[np.bool_]:
    """Those that Nav2 calls free. The first row is the picture's top."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            if picture.width * picture.height > MAX_CELLS:
                raise Image.DecompressionBombError
            opaque = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else 255
            deep = picture.mode.startswith("I")
            greys = np.asarray(picture).clip(0, 65535) // 257 if deep else np.asarray(picture.convert("L"))
    except Image.DecompressionBombError:
        raise ValueError(f"{path} has over {MAX_CELLS:,} cells; crop it, or save it coarser") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise ValueError(f"cannot read the map's image, {path}: {error}") from error

    if about.mode == "raw":
        return np.asarray(greys == 0)
    shades = np.arange(256, dtype=np.float32) / np.float32(255)
    free = (shades if about.negate else 1 - shades) <= np.float32(about.free_thresh)
    return np.asarray(free[greys] & (np.asarray(opaque) == 255))
