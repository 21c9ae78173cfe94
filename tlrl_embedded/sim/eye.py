"""Sightings from geometry, with the vision pipeline's blind spots and errors but none of its cost.

The errors are those of slightly blurred frames, so they are larger than on the renderer's clean ones.
"""

import math
from copy import deepcopy

from tlrl_embedded.model.geometry import bearing_of, length, wrap
from tlrl_embedded.model.markers import CAGE, PARTNER
from tlrl_embedded.model.values import Detection, Sighting
from tlrl_embedded.sim.body import Body
from tlrl_embedded.sim.world import World
from tlrl_embedded.vision.cage import cage_from_posts


class GeometricEye:
    def __init__(self, world: World, body: Body) -> None:
        profile = world.profile
        camera, collar, posts = profile.camera, profile.collar, profile.posts
        self._world = world
        self._body = body
        self._latency = camera.latency
        self._focal = camera.focal
        self._pixel = 1 / camera.width
        self._collar_diameter = collar.diameter
        self._post_diameter = posts.diameter
        self._post_height = posts.height
        self._post_spacing = profile.arena.cage_width / 2

        # Heights above the lens decide when a post's seam leaves the frame, and when the collar hides it.
        self._post_rise = posts.bottom - camera.elevation
        self._collar_rise = collar.bottom + collar.height - camera.elevation
        seam = abs(self._post_rise + posts.height / 2)
        self._nearest_post = posts.diameter / 2 + seam * 2 * camera.focal * camera.width / camera.height
        edge = bearing_of(2 * self._pixel, self._focal)
        self._edge_cos, self._edge_sin = math.cos(edge), math.sin(edge)
        self._pose = body.pose
        self._cos, self._sin = 1.0, 0.0
        self._frozen: Sighting | None = None

    def look(self) -> Sighting:
        exposed = self._world.time - self._latency
        if not self._body.camera_frozen:
            return self._see(exposed)
        self._frozen = self._frozen or self._see(exposed)
        return Sighting(exposed, deepcopy(self._frozen.objects), self._frozen.picture)

    def _see(self, exposed: float) -> Sighting:
        self._pose = self._body.trail.at(exposed)
        gaze = self._pose.heading + self._pose.neck
        self._cos, self._sin = math.cos(gaze), math.sin(gaze)

        objects = {}
        # Only the partner wears a collar.
        collar = self._collar(exposed) if self._body is self._world.robot else None
        if collar is not None:
            objects[PARTNER] = collar
        left, middle, right = self._post(-1, collar), self._post(0, collar), self._post(1, collar)
        cage = cage_from_posts(left, middle, right, self._focal)
        if cage is not None:
            objects[CAGE] = cage
        # A sensor's noise makes each exposure a picture of its own.
        return Sighting(exposed, objects, exposed)

    def _collar(self, exposed: float) -> Detection | None:
        partner = self._world.partner.trail.at(exposed)
        seen = self._cylinder(partner.x, partner.y, self._collar_diameter, self._collar_diameter, 0.0)
        if seen is not None:
            line_of_sight = math.atan2(partner.y - self._pose.y, partner.x - self._pose.x)
            error = self._world.noise.normal(0.01 + 0.04 * seen.distance)
            seen.rotation = wrap(partner.heading - line_of_sight + error)
        return seen

    def _post(self, place: int, collar: Detection | None) -> Detection | None:
        x, y = place * self._post_spacing, self._world.half_size
        post = self._cylinder(x, y, self._post_diameter, self._post_height, self._nearest_post)
        if post is None or collar is None:
            return post
        behind = abs(post.x - collar.x) < self._focal * self._collar_diameter / 2 / collar.distance
        below = self._post_rise / post.distance < self._collar_rise / collar.distance
        return None if behind and below else post

    def _cylinder(self, x: float, y: float, diameter: float, size: float, nearest: float) -> Detection | None:
        """A marker wholly inside the frame. Its distance comes from how large its `size` looks."""
        dx, dy = x - self._pose.x, y - self._pose.y
        ahead, aside = dx * self._cos + dy * self._sin, dy * self._cos - dx * self._sin
        if ahead <= nearest or ahead * self._edge_sin - abs(aside) * self._edge_cos < diameter / 2:
            return None
        apparent_size = self._focal * size / ahead
        return Detection(
            0.5 - self._focal * aside / ahead + self._world.noise.normal(0.3 * self._pixel),
            length(dx, dy) * (1 + self._world.noise.normal(0.3 * self._pixel / apparent_size)),
        )
