"""What a world holds, and where: the tables of a world.toml. Lengths are in metres."""

import base64
import hashlib
import math
import zlib
from collections import Counter
from itertools import combinations, cycle
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, field_validator, model_validator

from tlrl_embedded.model.markers import OBJECTS
from tlrl_embedded.model.settings import Hue, Settings

MAX_SIDE = 500
MAX_CELLS = 40_000_000
MAX_SOLIDS, MAX_BODIES = 2000, 32
ARUCO_IDS = 50
PUSHABLE_HUE_TOLERANCE = 12.0
SPARE_HUES = 28.0, 90.0, 268.0, 335.0, 153.0, 207.0
"""Those between the colours of the collar and the posts."""
ARUCO_PIXELS, PUSHABLE_PIXELS = 14.0, 6.0
"""The least size in a frame at which vision is sure to find each."""
ROTATION_PIXELS = 28.0
"""The least at which it can tell which way an ArUco marker is turned."""

PartnerKind = Literal["still", "weaving", "shy", "wary", "recorded", "route"]
Coordinate = Annotated[float, Field(strict=True, ge=-1e5, le=1e5)]
Point = tuple[Coordinate, Coordinate]
Heading = Annotated[float, Field(ge=-360, le=360)]
Pace = Annotated[float, Field(ge=0, le=2)]
Name = Annotated[str, Field(pattern=r"^\w[\w -]{0,39}$")]


def _in_metres(length: float) -> float:
    if length > MAX_SIDE:
        raise ValueError(f"{length:g} is too large: lengths are in metres, and at most {MAX_SIDE}")
    return length


Extent = Annotated[float, Field(strict=True, ge=0.001), AfterValidator(_in_metres)]


class Wall(Settings):
    """A straight piece from each point to the next."""

    points: tuple[Point, ...] = Field(min_length=2, max_length=MAX_SOLIDS)
    thickness: Extent = 0.02
    height: Extent | None = None
    """As for boxes and discs, the world's `wall_height` if unset."""


class Box(Settings):
    at: Point
    size: tuple[Extent, Extent]
    heading_deg: Heading = 0.0
    height: Extent | None = None


class Disc(Settings):
    at: Point
    radius: Extent
    height: Extent | None = None


class Start(Settings):
    """Where a body begins each episode. What is unset is drawn at random."""

    at: Point | None = None
    within: float = Field(default=0.0, ge=0, le=MAX_SIDE)
    """How far from `at` it may be."""
    heading_deg: Heading | None = None

    @property
    def exact(self) -> bool:
        return self.at is not None and not self.within

    @model_validator(mode="after")
    def _scatters_round_a_point(self) -> Self:
        if self.within and self.at is None:
            raise ValueError("within is a distance from `at`, so it needs that too")
        return self


class Partner(Start):
    kind: PartnerKind | None = None
    """If unset, the task steers the first partner, and any other stands still."""
    pace: Pace | None = None
    route: tuple[Point, ...] = Field(default=(), max_length=1000)
    """The places that it visits in turn."""

    @model_validator(mode="before")
    @classmethod
    def _walks_its_route(cls, values: object) -> object:
        return {"kind": "route", **values} if isinstance(values, dict) and values.get("route") else values


class Pushable(Start):
    """An upright cylinder of one colour, which slides away from whatever meets it."""

    name: Name
    radius: float = Field(default=0.03, ge=0.005, le=1)
    height: float = Field(default=0.12, ge=0.01, le=3)
    hue: Hue = SPARE_HUES[0]

    def looks_like(self, hue: float, margin: float = 0.0) -> bool:
        return abs((self.hue - hue + 180) % 360 - 180) <= PUSHABLE_HUE_TOLERANCE + margin


class Marker(Settings):
    """An ArUco marker of the 4x4 dictionary, upright on a white board that stands on the floor."""

    name: Name
    at: Point
    heading_deg: Heading
    """The way that its face looks."""
    aruco: int = Field(ge=0, lt=ARUCO_IDS)
    size: float = Field(default=0.08, ge=0.01, le=2)
    """Across the black square."""
    elevation: float = Field(default=0.1, gt=0, le=3)
    """Of its centre."""

    @property
    def board(self) -> float:
        """The side of the square with its white margin, which is one cell wide."""
        return self.size * 8 / 6

    @model_validator(mode="after")
    def _clears_the_floor(self) -> Self:
        if self.elevation < self.board / 2:
            raise ValueError(f"a marker of this size needs an elevation of at least {self.board / 2:.3f}")
        return self


class Cage(Settings):
    """Its width and depth are in the profile's [arena]."""

    at: Point
    """The middle post."""
    heading_deg: Heading = 90.0
    """The direction from the cage into its wall."""

    @property
    def axis(self) -> tuple[float, float]:
        return direction(self.heading_deg)

    def post(self, aside: float) -> tuple[float, float]:
        """The place that is so far to the right of the middle post, as seen from the room."""
        return self.at[0] + aside * self.axis[1], self.at[1] - aside * self.axis[0]


class OccupancyMap(Settings):
    """Which cells of a grid are free, packed so that a run can store them."""

    resolution: Extent
    origin: tuple[Coordinate, Coordinate, float]
    """The outer corner of the first cell, and the direction of the rows in radians."""
    shape: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]]
    cells: str = Field(repr=False)

    @classmethod
    def of(cls, free: NDArray[np.bool_], resolution: float, origin: tuple[float, float, float]) -> Self:
        cells = base64.b64encode(zlib.compress(np.packbits(free).tobytes())).decode()
        return cls.model_construct(resolution=resolution, origin=origin, shape=free.shape, cells=cells)

    def free(self) -> NDArray[np.bool_]:
        """By row and column. The first row is at the origin."""
        count = math.prod(self.shape)
        try:
            bits = zlib.decompressobj().decompress(base64.b64decode(self.cells), count // 8 + 1)
            return np.unpackbits(np.frombuffer(bits, np.uint8))[:count].reshape(self.shape).astype(bool)
        except (ValueError, zlib.error) as error:
            raise ValueError("the world's stored map is damaged; name it again with `world=`") from error

    def to_world(self, corners: NDArray[np.float64]) -> NDArray[np.float64]:
        """From (column, row) to (x, y), along the last axis."""
        x, y, yaw = self.origin
        turn = np.array([(math.cos(yaw), math.sin(yaw)), (-math.sin(yaw), math.cos(yaw))])
        return np.asarray(self.resolution * corners @ turn + (x, y))

    @model_validator(mode="after")
    def _is_not_huge(self) -> Self:
        if math.prod(self.shape) > MAX_CELLS:
            raise ValueError(f"a map may have at most {MAX_CELLS:,} cells")
        return self


class Layout(Settings):
    """Its floor is a rectangle of some `size` round the origin, an `outline` or a `map`."""

    size: tuple[Extent, Extent] | None = None
    outline: Annotated[tuple[Point, ...], Field(min_length=3, max_length=MAX_SOLIDS)] | None = None
    map: OccupancyMap | None = None
    wall_height: Extent = 0.3
    robot: Start = Start()
    cage: Cage | None = None
    wall: tuple[Wall, ...] = Field(default=(), max_length=MAX_SOLIDS)
    box: tuple[Box, ...] = Field(default=(), max_length=MAX_SOLIDS)
    disc: tuple[Disc, ...] = Field(default=(), max_length=MAX_SOLIDS)
    partner: tuple[Partner, ...] = Field(default=(), max_length=MAX_BODIES)
    """The first wears the collar."""
    pushable: tuple[Pushable, ...] = Field(default=(), max_length=MAX_BODIES)
    marker: tuple[Marker, ...] = Field(default=(), max_length=ARUCO_IDS)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The left, bottom, right and top of a rectangle that holds the floor."""
        if self.size:
            return -self.size[0] / 2, -self.size[1] / 2, self.size[0] / 2, self.size[1] / 2
        if self.map:
            rows, columns = self.map.shape
            corners = self.map.to_world(np.array([(0, 0), (columns, 0), (0, rows), (columns, rows)], float))
        else:
            corners = np.array(self.outline)
        # The margin keeps the rectangle behind the floor's own walls.
        (left, bottom), (right, top) = (corners.min(0) - 0.01).tolist(), (corners.max(0) + 0.01).tolist()
        return left, bottom, right, top

    @property
    def side(self) -> float:
        """The longer one of the bounds."""
        left, bottom, right, top = self.bounds
        return max(right - left, top - bottom)

    @property
    def names(self) -> tuple[str, ...]:
        """Those under which an eye reports its markers and pushable things."""
        return tuple(each.name for each in self.marker) + tuple(each.name for each in self.pushable)

    @property
    def summary(self) -> str:
        """A few words that differ between any two layouts."""
        left, bottom, right, top = self.bounds
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]
        return f"{right - left:.3g} by {top - bottom:.3g} m, with SHA-256 {digest}"

    @field_validator("pushable", mode="before")
    @classmethod
    def _each_in_its_own_hue(cls, things: object) -> object:
        if not isinstance(things, list):
            return things
        return [
            {"hue": hue, **thing} if isinstance(thing, dict) else thing
            for thing, hue in zip(things, cycle(SPARE_HUES), strict=False)
        ]

    @model_validator(mode="after")
    def _has_one_floor(self) -> Self:
        if [self.size, self.outline, self.map].count(None) != 2:
            raise ValueError("a world needs exactly one of size, outline and map, such as size = [4, 3]")
        if self.side > MAX_SIDE + 1:
            raise ValueError(
                f"it is {self.side:,.0f} m across; lengths are in metres, and at most {MAX_SIDE}"
            )
        if sum(len(wall.points) - 1 for wall in self.wall) > MAX_SOLIDS:
            raise ValueError(f"its walls have over {MAX_SOLIDS} pieces; draw so large a world as a map")
        return self

    @model_validator(mode="after")
    def _is_all_on_the_floor(self) -> Self:
        left, bottom, right, top = self.bounds
        places = [("robot", self.robot.at), ("cage", self.cage and self.cage.at)]
        for table in "box", "disc", "partner", "pushable", "marker":
            places += [(f"{table}.{n}", each.at) for n, each in enumerate(getattr(self, table))]
        places += [(f"wall.{n}", at) for n, each in enumerate(self.wall) for at in each.points]
        places += [(f"partner.{n}.route", at) for n, each in enumerate(self.partner) for at in each.route]
        for what, at in places:
            if at and not (left <= at[0] <= right and bottom <= at[1] <= top):
                raise ValueError(
                    f"{what} at {list(at)} is outside the world, where x runs from {left:g} to {right:g} "
                    f"and y from {bottom:g} to {top:g}"
                )
        return self

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        for name, count in Counter([*OBJECTS, *self.names]).items():
            if count > 1:
                raise ValueError(f"the name {name!r} is taken; each marker and pushable thing needs its own")
        for number, count in Counter(marker.aruco for marker in self.marker).items():
            if count > 1:
                raise ValueError(f"two markers have aruco = {number}, so no eye could tell them apart")
        for one, other in combinations(self.pushable, 2):
            if one.looks_like(other.hue, margin=5.0):
                raise ValueError(f"{one.name!r} and {other.name!r} are too alike in hue to be told apart")
        return self


def direction(heading_deg: float) -> tuple[float, float]:
    """A unit vector, exact along the axes."""
    return round(math.cos(math.radians(heading_deg)), 15), round(math.sin(math.radians(heading_deg)), 15)
