from math import atan2, hypot, pi, remainder, tan

import numpy as np
import pytest

from tlrl_embedded.sim.eye import GeometricEye
from tlrl_embedded.sim.rendered_eye import RenderedEye
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.vision.detector import Detector


def geometric(world):
    return GeometricEye(world, world.robot)


def rendered(world):
    return RenderedEye(world, Renderer(world.profile), Detector(world.profile))


@pytest.mark.parametrize("eye", [geometric, rendered])
def test_a_hand_worked_view(make_scene, eye):
    scene = make_scene((0, -0.2, pi / 4, pi / 4), (-0.1, 0.2, pi), camera__view_deg=90)
    seen = eye(scene.world).look().objects
    agent, cage = seen["agent"], seen["cage"]
    assert (agent.x, cage.left, cage.x, cage.right) == pytest.approx((0.375, 0.375, 0.5, 0.625), abs=0.005)
    assert (agent.distance, cage.distance) == pytest.approx((hypot(0.1, 0.4), 0.8), rel=0.06)
    assert agent.rotation == pytest.approx(pi - atan2(0.4, -0.1), abs=0.1)


@pytest.mark.parametrize("eye", [geometric, rendered])
@pytest.mark.parametrize("latency", [0, 0.05, 0.15])
def test_a_frame_shows_the_past(make_scene, eye, latency):
    scene = make_scene((0, 0, 0), (0.4, 0, 0), camera__latency=latency, neck__speed_deg=90)
    scene.world.robot.neck_target = 1
    scene.wait_until(0.2)
    sighting = eye(scene.world).look()
    assert sighting.time == pytest.approx(0.2 - latency)
    expected = 0.5 + 0.8321 * tan(pi / 2 * (0.2 - latency))
    assert sighting.objects["agent"].x == pytest.approx(expected, abs=0.004)


def test_nothing_behind_the_camera_is_seen(make_scene):
    assert geometric(make_scene((0, 0, -pi / 2), (0, 0.3, 0)).world).look().objects == {}


@pytest.fixture(scope="module")
def both_views(make_scene, make_profile):
    random = np.random.default_rng(11)
    renderer, detector = Renderer(make_profile()), Detector(make_profile())
    views = []
    while len(views) < 300:
        x, y, px, py = random.uniform(-0.55, 0.55, 4)
        if hypot(px - x, py - y) > 0.12:
            aim = (px, py) if len(views) % 2 else (0, 0.6)
            gaze = atan2(aim[1] - y, aim[0] - x) + random.uniform(-0.6, 0.6)
            world = make_scene((x, y, gaze), (px, py, random.uniform(-pi, pi)), seed=len(views)).world
            eyes = geometric(world), RenderedEye(world, renderer, detector)
            views.append([eye.look().objects for eye in eyes])
    return views


@pytest.mark.parametrize("name", ["agent", "cage"])
def test_geometry_agrees_with_pixels(both_views, name):
    assert np.mean([(name in a) == (name in b) for a, b in both_views]) >= 0.95
    pairs = [(a[name], b[name]) for a, b in both_views if name in a and name in b]
    assert len(pairs) > 100
    turned = [(a.rotation, b.rotation) for a, b in pairs if None not in (a.rotation, b.rotation)]
    assert np.percentile([abs(a.x - b.x) for a, b in pairs], 95) < 0.005
    assert np.percentile([abs(a.distance / b.distance - 1) for a, b in pairs], 95) < 0.05
    assert np.percentile([abs(remainder(a - b, 2 * pi)) for a, b in turned], 90) < 0.15
    corners = [(a.left is None, a.right is None) == (b.left is None, b.right is None) for a, b in pairs]
    assert np.mean(corners) >= 0.9


@pytest.mark.parametrize("eye", [geometric, rendered])
@pytest.mark.parametrize("width", [160, 320, 640])
@pytest.mark.parametrize(("name", "marker"), [("agent", "collar"), ("cage", "posts")])
def test_both_eyes_lose_a_marker_at_the_same_range(make_scene, make_profile, eye, width, name, marker):
    camera = {"camera__width": width, "camera__height": width * 3 // 4, "arena__size": 20}
    profile = make_profile(**camera)
    sight = profile.camera.sight(getattr(profile, marker))
    for depth, seen in (0.8 * sight, True), (1.2 * sight, False):
        scene = make_scene((0.03, (10 if name == "cage" else 0) - depth, pi / 2), (0, 0, 1), **camera)
        assert (name in eye(scene.world).look().objects) == seen


@pytest.mark.parametrize(("exposure", "smear"), [(None, 0), (0.02, 8.4), (0.033, 13.8)])
def test_an_exposure_smears_the_frame_by_the_turn_that_it_lasts(make_scene, exposure, smear):
    """At 90 degrees a second, a focal length of 266 pixels gives 418 pixels a second."""
    settings = {"camera__exposure": exposure, "camera__noise": 0, "neck__speed_deg": 90}
    scene = make_scene((0, 0, -0.15 * pi / 2), (0.4, 0, 0), **settings)
    scene.world.robot.neck_target = 1
    scene.wait_until(0.2)
    eye = rendered(scene.world)
    assert eye.look().objects["agent"].x == pytest.approx(0.5, abs=0.005)
    # Across the seam between yellow and green, the red light falls at every pixel of the smear.
    red = eye.frame[134, 148:172, 2] ** 2.0
    assert np.sum(np.diff(red) < -0.01 * np.ptp(red)) == pytest.approx(smear + 0.5, abs=1)
