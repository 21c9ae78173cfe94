"""Draws what the head camera sees.

The camera is level and everything stands upright, so one ray across the floor settles a whole column of
pixels. A pixel on an edge mixes both sides by the area that each covers, as on a real sensor.
"""

import colorsys
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.geometry import length, wrap
from tlrl_embedded.model.markers import COLLAR, POSTS
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.optics import WHITE, Optics, Tint
from tlrl_embedded.sim.room import Room, room_of
from tlrl_embedded.vision.landmarks import DICTIONARY

Pose = tuple[float, float, float]

# Colours are 0xRRGGBB. The scenery is too pale to pass for a marker.
CEILING, HORIZON = 0xC4CCD6, 0xE9ECEF
FAR_FLOOR, NEAR_FLOOR = 0xA39C90, 0xC9C1B3
CAGE, WALL, BODY, STEM, CAP = 0x74808C, 0xF2F0EA, 0x80848A, 0xB4B4B4, 0x9A9EA4
SOLID, PAPER, PRINT = 0xCDD3D6, 0xF4F4F4, 0x181818
MAX_CROSSINGS = 32


def _mix(under: int, over: int, share: float) -> int:
    mixed = 0
    for shift in range(0, 24, 8):
        level = int((under >> shift & 255) * (1 - share) + (over >> shift & 255) * share + 0.5)
        mixed |= level << shift
    return mixed


def _ceiling(position: float) -> int:
    return int(math.ceil(position))  # noqa: RUF046 (compiled, ceil gives a double)


def _ink(hue: float) -> int:
    red, green, blue = colorsys.hsv_to_rgb(hue / 360, 0.85, 230)
    return round(red) << 16 | round(green) << 8 | round(blue)


def _pattern(number: int) -> NDArray[np.bool_]:
    """Which cells of a marker and its margin are white, from the top left."""
    cells = cv2.aruco.getPredefinedDictionary(DICTIONARY).generateImageMarker(number, 6)
    return np.pad(np.asarray(cells) > 0, 1, constant_values=True)


class _Cylinder:
    def __init__(self, radius: float, levels: list[float], colours: list[list[int]], cap: int) -> None:
        """Bands lie between `levels`, from the bottom up. Each has one colour, or one for each quadrant."""
        self.radius, self.bottom, self.top = radius, levels[0], levels[-1]
        self.levels = np.array(levels, np.float64)
        self.colours = np.array(colours, np.uint32)
        self.bands, self.cap = len(colours), cap
        self.quartered = len(colours[0]) > 1
        self.x = self.y = self.heading = 0.0

    def place(self, x: float, y: float, heading: float) -> None:
        self.x, self.y, self.heading = x, y, heading

    def depth(self, x: float, y: float, ray_x: float, ray_y: float, side: float) -> float:
        """How many rays from (x, y) the near (`side` -1) or the far (+1) surface is."""
        square = ray_x * ray_x + ray_y * ray_y
        along = (self.x - x) * ray_x + (self.y - y) * ray_y
        aside = (self.x - x) * ray_y - (self.y - y) * ray_x
        return (
            along + side * math.sqrt(max(square * self.radius * self.radius - aside * aside, 0.0))
        ) / square


class Renderer:
    """It draws the profile's own world until it is told to `enter` another."""

    def __init__(self, profile: Profile, seed: int = 0, tint: Tint = WHITE) -> None:
        camera, arena, collar = profile.camera, profile.arena, profile.collar
        self._profile = profile
        self._optics = Optics(profile, tint)
        self._width, self._height = self._optics.width, self._optics.height
        self._focal = camera.focal * camera.width
        self._elevation = camera.elevation
        self._cage_half, self._cage_depth = arena.cage_width / 2, arena.cage_depth
        self._cage_colour, self._wall_colour, self._solid_colour = CAGE, WALL, SOLID
        self._x = self._y = self._yaw = self._cos = self._sin = 0.0

        quadrants = [_ink(getattr(profile.colours, name)) for name in COLLAR]
        body = _Cylinder(profile.body.radius, [0.0, collar.bottom], [[BODY]], CAP)
        ring = _Cylinder(
            collar.diameter / 2, [collar.bottom, collar.bottom + collar.height], [quadrants], CAP
        )
        # The part at the lens's height hides the other, so it is drawn last.
        self._follower = [body, ring] if camera.elevation > collar.bottom else [ring, body]

        drops = np.linspace(-1, 1, self._height)
        backdrop = [
            _mix(HORIZON, CEILING, -drop) if drop < 0 else _mix(FAR_FLOOR, NEAR_FLOOR, drop) for drop in drops
        ]
        self._backdrop = np.tile(np.array(backdrop, np.uint32), (self._width, 1))
        # The canvas is transposed, so that a column is contiguous. It is a typed view of `_columns`.
        self._canvas = self._columns = self._backdrop.copy()
        self._behind = np.zeros(self._height, np.uint32)
        # For each column, the faces that its ray crosses, the nearest first.
        self._crossings = np.zeros(self._width, np.intc)
        self._depths, self._heights = np.zeros((2, self._width, MAX_CROSSINGS))
        self._faces, self._leaving = np.zeros((2, MAX_CROSSINGS), np.intc)

        # Each frame takes a window of this bank at random: drawing fresh noise would take ten times as long.
        bank = np.random.default_rng(0).standard_normal(6 * camera.width * camera.height, np.float32)
        bank = np.rint(bank * camera.noise)
        self._brighter, self._darker = (
            bank.clip(0, 255).astype(np.uint8),
            (-bank).clip(0, 255).astype(np.uint8),
        )
        self.reseed(seed)
        self._furnish(room_of(profile.layout))

    def enter(self, room: Room) -> None:
        if room is not self._room:
            self._furnish(room)

    def _furnish(self, room: Room) -> None:
        profile, layout, posts = self._profile, room.layout, self._profile.posts
        self._room, self._half, self._wall_height = room, layout.side / 2, layout.wall_height
        self._posts = []
        if layout.cage:
            self._cage_x, self._cage_y = layout.cage.at
            self._cage_cos, self._cage_sin = layout.cage.axis
            for place, code in enumerate(POSTS, -1):
                levels = np.linspace(posts.bottom, posts.bottom + posts.height, len(code) + 1)
                inks = [[_ink(getattr(profile.colours, name))] for name in code]
                post = _Cylinder(posts.diameter / 2, [0.0, *levels], [[STEM], *inks], CAP)
                post.place(*layout.cage.post(place * self._cage_half), 0.0)
                self._posts.append(post)
        tall = profile.collar.bottom + profile.collar.height
        self._others = [
            _Cylinder(profile.body.radius, [0.0, tall], [[BODY]], CAP) for _ in layout.partner[1:]
        ]
        for thing in layout.pushable:
            self._others.append(
                _Cylinder(thing.radius, [0.0, thing.height], [[_ink(thing.hue)]], _ink(thing.hue))
            )
        self._markers = layout.marker
        self._patterns = np.array([_pattern(marker.aruco) for marker in layout.marker], float).reshape(
            -1, 8, 8
        )

    def reseed(self, seed: int) -> None:
        """Restart the noise: the same seed and poses give the same frames."""
        self._random = np.random.default_rng(seed)

    def draw(
        self, camera: Pose, follower: Pose | None, others: Sequence[Pose] = (), noisy: bool = True
    ) -> NDArray[np.uint8]:
        """A new BGR frame, from the camera's (x, y, yaw) and the (x, y, heading) of the collar's wearer.

        `others` are the poses of the remaining partners, and then of the pushable things.
        """
        x, y, yaw = camera
        room = self._room
        if not (room.left < x < room.right and room.bottom < y < room.top and abs(yaw) < 1e9):
            raise ValueError(f"the camera must be inside the arena, not at {camera}")
        self._x, self._y, self._yaw, self._cos, self._sin = x, y, yaw, math.cos(yaw), math.sin(yaw)
        cylinders = self._posts.copy()
        if follower is not None:
            if not np.isfinite(follower).all():
                raise ValueError(f"the follower's pose must be finite, not {follower}")
            for part in self._follower:
                part.place(*follower)
            cylinders += self._follower
        for other, pose in zip(self._others, others, strict=False):
            other.place(*pose)
            cylinders.append(other)

        np.copyto(self._columns, self._backdrop)
        for column in range(self._width):
            self._draw_room(column)
        for cylinder in sorted(cylinders, key=self._distance_to, reverse=True):
            self._draw_cylinder(cylinder)
        columns = self._columns.view(np.uint8).reshape(self._width, self._height, 4)
        frame = np.asarray(
            self._optics.apply(cv2.cvtColor(cv2.transpose(columns), cv2.COLOR_BGRA2BGR)), np.uint8
        )
        return self.add_noise(frame) if noisy else frame

    def add_noise(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The sensor's, in place."""
        start = int(self._random.random() * frame.size)
        window = slice(start, start + frame.size)
        cv2.add(frame, self._brighter[window].reshape(frame.shape), frame)
        cv2.subtract(frame, self._darker[window].reshape(frame.shape), frame)
        return frame

    def _distance_to(self, cylinder: _Cylinder) -> float:
        return length(cylinder.x - self._x, cylinder.y - self._y)

    def _draw_room(self, column: int) -> None:
        room = self._room
        # The tiny term keeps a ray along a wall from dividing by zero.
        ray_x, ray_y = self._ray_x(column + 0.5) + 1e-30, self._ray_y(column + 0.5) + 1e-30
        to_side = ((room.right if ray_x > 0 else room.left) - self._x) / ray_x
        to_end = ((room.top if ray_y > 0 else room.bottom) - self._y) / ray_y
        depth = min(to_side, to_end)
        count = self._find_crossings(column, ray_x, ray_y, depth)
        self._depths[column, count], self._heights[column, count] = depth, self._wall_height
        self._crossings[column] = count + 1

        if self._posts:
            self._draw_cage(column, ray_x, ray_y, depth)
        colour = self._shaded(self._wall_colour, 1.0 if to_side < to_end else 0.0, depth)
        self._paint(column, self._row(self._wall_height, depth), self._row(0.0, depth), colour)
        for at in range(count - 1, -1, -1):
            face, depth, height = self._faces[at], self._depths[column, at], self._heights[column, at]
            if self._leaving[at]:
                self._draw_top(column, at)
                continue
            squareness = room.squareness(face, self._x + depth * ray_x, self._y + depth * ray_y)
            colour = self._shaded(self._solid_colour, squareness, depth)
            self._paint(column, self._row(height, depth), self._row(0.0, depth), colour)
            if face % 4 == 0 and face // 4 < len(self._markers):
                self._draw_marker(column, face // 4, depth)

    def _find_crossings(self, column: int, ray_x: float, ray_y: float, depth: float) -> int:
        room, scale = self._room, length(ray_x, ray_y)
        count, metres = 0, 0.0
        while not room.bare and count < MAX_CROSSINGS - 1:
            metres = room.crossing(self._x, self._y, ray_x / scale, ray_y / scale, metres, depth * scale)
            if room.struck < 0:
                break
            self._faces[count], self._leaving[count] = room.struck, room.leaving
            self._depths[column, count] = metres / scale
            self._heights[column, count] = room.height_of(room.struck)
            count += 1
            if room.height_of(room.struck) >= max(room.tallest, self._elevation):
                break
        return count

    def _shaded(self, colour: int, squareness: float, depth: float) -> int:
        return _mix(colour, 0, 0.16 * squareness + 0.06 * (1 - squareness) + 0.05 * depth / self._half)

    def _draw_cage(self, column: int, ray_x: float, ray_y: float, depth: float) -> None:
        """Its patch of floor."""
        x, y, cos, sin = self._x - self._cage_x, self._y - self._cage_y, self._cage_cos, self._cage_sin
        aside, step = x * sin - y * cos, (ray_x * sin - ray_y * cos) or 1e-30
        first, second = (-self._cage_half - aside) / step, (self._cage_half - aside) / step
        near, far = max(min(first, second), 1e-6), min(max(first, second), depth)
        ahead, step = x * cos + y * sin, (ray_x * cos + ray_y * sin) or 1e-30
        first, second = (-self._cage_depth - ahead) / step, -ahead / step
        near, far = max(near, min(first, second)), min(far, max(first, second))
        if near < far:
            self._paint(column, self._row(0.0, far), self._row(0.0, near), self._cage_colour)

    def _draw_top(self, column: int, at: int) -> None:
        """Of the solid that the ray leaves there. It shows only from above."""
        height, entry = self._heights[column, at], max(at - 1, 0)
        while entry > 0 and self._heights[column, entry] != height:
            entry -= 1
        far, near = (
            self._row(height, self._depths[column, at]),
            self._row(height, self._depths[column, entry]),
        )
        if far < near:
            self._paint(column, far, math.ceil(near), self._solid_colour)

    def _draw_marker(self, column: int, number: int, depth: float) -> None:
        marker = self._markers[number]
        x1, y1, x2, y2, top = self._room.edges[4 * number].tolist()
        cell = marker.board / 8
        # The cells across the board that the pixel spans.
        start = self._cells_along(column, x1, y1, x2, y2)
        end = max(self._cells_along(column + 1, x1, y1, x2, y2), start + 1e-6)
        for row in range(8):
            black = 0.0
            for across in range(8):
                if not self._patterns[number, row, across]:
                    black += max(0.0, min(end, across + 1.0) - max(start, across))
            upper, lower = self._row(top - row * cell, depth), self._row(top - (row + 1) * cell, depth)
            colour = _mix(PAPER, PRINT, min(black / (end - start), 1.0))
            self._paint(column, upper, math.ceil(lower) if row < 7 else lower, colour)

    def _cells_along(self, at: float, x1: float, y1: float, x2: float, y2: float) -> float:
        ray_x, ray_y = self._ray_x(at), self._ray_y(at)
        slant = (ray_x * (y2 - y1) - ray_y * (x2 - x1)) or 1e-30
        return 8 * ((x1 - self._x) * ray_y - (y1 - self._y) * ray_x) / slant

    def _draw_cylinder(self, cylinder: _Cylinder) -> None:
        distance = self._distance_to(cylinder)
        if distance <= cylinder.radius:
            return
        bearing = wrap(math.atan2(cylinder.y - self._y, cylinder.x - self._x) - self._yaw)
        half = math.asin(cylinder.radius / distance)
        view = math.atan(self._width / 2.0 / self._focal)
        if abs(bearing) - half >= view:
            return
        left = max(self._width / 2.0 - self._focal * math.tan(min(bearing + half, view)), 0.0)
        right = min(self._width / 2.0 - self._focal * math.tan(max(bearing - half, -view)), self._width)
        for column in range(int(left), _ceiling(right)):
            start, end = max(left, column), min(right, column + 1)
            if end - start == 1:
                self._draw_slice(cylinder, column, start, end)
                continue
            self._behind[:] = self._canvas[column]
            self._draw_slice(cylinder, column, start, end)
            for row in range(self._height):
                if self._canvas[column, row] != self._behind[row]:
                    self._canvas[column, row] = _mix(
                        self._behind[row], self._canvas[column, row], end - start
                    )

    def _draw_slice(self, cylinder: _Cylinder, column: int, start: float, end: float) -> None:
        """Fill the column with what lies between image positions `start` and `end`."""
        ray_x, ray_y = self._ray_x((start + end) / 2), self._ray_y((start + end) / 2)
        near = cylinder.depth(self._x, self._y, ray_x, ray_y, -1.0)
        limit = self._row(cylinder.bottom, near)
        for at in range(self._crossings[column]):
            if near > self._depths[column, at]:
                limit = min(limit, self._row(self._heights[column, at], self._depths[column, at]))

        # From the top down, each part runs to the end of its last pixel, so no background leaks at a joint.
        top = self._row(cylinder.top, near)
        if cylinder.top < self._elevation:
            far = cylinder.depth(self._x, self._y, ray_x, ray_y, 1.0)
            self._paint(column, self._row(cylinder.top, far), min(math.ceil(top), limit), cylinder.cap)
        # Lit from the -y side, so the cage's posts face the light.
        facing = (cylinder.y - self._y - near * ray_y) / cylinder.radius
        for band in range(cylinder.bands - 1, -1, -1):
            bottom = self._row(cylinder.levels[band], near)
            colour = _mix(self._side_colour(cylinder, band, start, end), 0, 0.14 * (1 - facing))
            self._paint(column, top, min(math.ceil(bottom), limit), colour)
            top = bottom

    def _side_colour(self, cylinder: _Cylinder, band: int, start: float, end: float) -> int:
        first = last = 0
        if cylinder.quartered:
            first, last = self._quadrant(cylinder, start), self._quadrant(cylinder, end)
        colour: int = cylinder.colours[band, first]
        if first == last:
            return colour
        same = 0
        for sample in range(32):
            same += self._quadrant(cylinder, start + (end - start) * (sample + 0.5) / 32) == first
        return _mix(cylinder.colours[band, last], colour, same / 32.0)

    def _quadrant(self, cylinder: _Cylinder, at: float) -> int:
        ray_x, ray_y = self._ray_x(at), self._ray_y(at)
        depth = cylinder.depth(self._x, self._y, ray_x, ray_y, -1.0)
        out_x, out_y = self._x + depth * ray_x - cylinder.x, self._y + depth * ray_y - cylinder.y
        ahead = out_x * math.cos(cylinder.heading) + out_y * math.sin(cylinder.heading)
        aside = out_y * math.cos(cylinder.heading) - out_x * math.sin(cylinder.heading)
        if aside >= 0:
            return 0 if ahead >= 0 else 1
        return 3 if ahead >= 0 else 2

    def _paint(self, column: int, top: float, bottom: float, colour: int) -> None:
        top, bottom = max(top, 0.0), min(bottom, self._height)
        if not top < bottom:
            return
        first, last = int(top), _ceiling(bottom) - 1
        self._canvas[column, first] = _mix(self._canvas[column, first], colour, min(first + 1, bottom) - top)
        for row in range(first + 1, last):
            self._canvas[column, row] = colour
        if last > first:
            self._canvas[column, last] = _mix(self._canvas[column, last], colour, bottom - last)

    def _ray_x(self, at: float) -> float:
        """The ray through image position `at` advances 1 along the optical axis."""
        return self._cos + self._sin * (at - self._width / 2.0) / self._focal

    def _ray_y(self, at: float) -> float:
        return self._sin - self._cos * (at - self._width / 2.0) / self._focal

    def _row(self, height: float, depth: float) -> float:
        return self._height / 2.0 + self._focal * (self._elevation - height) / depth
