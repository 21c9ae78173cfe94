import csv
import math
import os
import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.model.markers import Colours
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.vision.detector import Detector

RED, YELLOW, GREEN, BLUE = (20, 20, 200), (0, 200, 220), (30, 170, 20), (190, 40, 20)
MAGENTA, CYAN = (190, 20, 210), (210, 200, 10)
FOCAL = 0.5 / math.tan(math.radians(31))
FINE = 4

detect = Detector(Profile()).detect


def photograph(*patches, width=320):
    """Projects patches of cylinders as polygons on a finer grid, sharing nothing with the renderer.

    A patch is (ahead, left, radius, bottom, top, start angle, end angle, colour), seen from 0.1 m up.
    """
    size = np.array([width, width * 3 // 4])
    fine = np.full((*(FINE * size[::-1]), 3), 140, np.uint8)
    for ahead, left, radius, bottom, top, start, end, colour in patches:
        angles = np.linspace(start, end, 721)
        x, y = ahead + radius * np.cos(angles), left + radius * np.sin(angles)
        facing = x * np.cos(angles) + y * np.sin(angles) < 0
        if facing.any():
            x, y = x[facing], y[facing]
            upper, lower = (np.column_stack([-y / x, (0.1 - z) / x]) for z in (top, bottom))
            outline = FINE * (size / 2 + FOCAL * width * np.vstack([upper, lower[::-1]])) - 0.5
            cv2.fillPoly(fine, [np.rint(outline).astype(np.int32)], colour)
    return cv2.resize(fine, None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)


def collar(ahead, left, heading, colours=(RED, YELLOW, GREEN, BLUE), bottom=0.06):
    starts = [heading + quarter * math.pi / 2 for quarter in range(4)]
    return [
        (ahead, left, 0.035, bottom, 0.1, start, start + math.pi / 2, colour)
        for start, colour in zip(starts, colours, strict=True)
    ]


def post(ahead, left, *colours):
    levels = np.linspace(0.11, 0.19, len(colours) + 1)
    return [(ahead, left, 0.02, *levels[i : i + 2], 0, math.tau, colour) for i, colour in enumerate(colours)]


def degrees_between(a, b):
    return abs(math.degrees(math.remainder(a - b, math.tau)))


@pytest.mark.parametrize(("ahead", "left"), [(0.1, 0), (0.16, 0.04), (0.3, -0.1), (0.6, 0.25), (1.0, -0.1)])
def test_the_collar_is_located_at_every_heading(ahead, left):
    distance = math.hypot(ahead, left)
    for heading in np.radians(np.arange(0, 360, 25)):
        sighting = detect(photograph(*collar(ahead, left, heading)), 2.5)
        assert (sighting.time, list(sighting.objects)) == (2.5, ["agent"])
        agent = sighting.objects["agent"]
        assert agent.x == pytest.approx(0.5 - FOCAL * left / ahead, abs=0.6 / 320)
        assert agent.distance == pytest.approx(distance, rel=0.005 + 0.04 * distance)
        assert degrees_between(agent.rotation, heading - math.atan2(left, ahead)) < 1 + 4 * distance


@pytest.mark.parametrize("width", [160, 640, 1280])
def test_other_frame_sizes_give_the_same_answer(width):
    agent = detect(photograph(*collar(0.3, 0.06, 1), width=width), 0).objects["agent"]
    assert (agent.x, agent.distance) == pytest.approx((0.5 - FOCAL * 0.2, 0.306), abs=0.008)


@pytest.mark.parametrize("red", [(60, 10, 200), (10, 60, 200)])
def test_red_is_red_on_both_sides_of_the_hue_wrap(red):
    frame = photograph(*collar(0.3, 0, math.pi / 2, (red, YELLOW, GREEN, BLUE)))
    assert degrees_between(detect(frame, 0).objects["agent"].rotation, math.pi / 2) < 2


def test_a_collar_leaving_by_the_side_is_right_or_absent():
    seen = 0
    for left in np.arange(0.12, 0.22, 0.004):
        for side in (-1, 1):
            if agent := detect(photograph(*collar(0.3, side * left, 40 * left)), 0).objects.get("agent"):
                seen += 1
                assert agent.x == pytest.approx(0.5 - FOCAL * side * left / 0.3, abs=1 / 320)
    assert seen >= 8


@pytest.mark.parametrize(
    "patches",
    [
        collar(0.3, 0, 0, (BLUE, GREEN, YELLOW, RED)),
        collar(0.3, 0, 0, (RED,) * 4),
        collar(0.3, 0, 0, bottom=0.085),
        collar(0.3, 0, 0, bottom=0.02),
        post(0.5, 0, CYAN, MAGENTA, CYAN),
        post(0.5, 0, MAGENTA, CYAN, CYAN, CYAN),
    ],
    ids=["mirrored", "plain", "too flat", "too tall", "unknown code", "uneven bands"],
)
def test_lookalikes_are_not_reported(patches):
    assert detect(photograph(*patches), 0).objects == {}


def test_three_posts_give_the_cage():
    # The wall is turned by atan(0.12 / 0.16) = 36.9 degrees, with its left end nearer.
    posts = post(0.48, 0.16, MAGENTA, CYAN) + post(0.6, 0, MAGENTA, CYAN, MAGENTA)
    cage = detect(photograph(*posts, *post(0.72, -0.16, CYAN, MAGENTA)), 0).objects["cage"]
    assert (cage.left, cage.x, cage.right) == pytest.approx((0.2226, 0.5, 0.6849), abs=0.001)
    assert cage.distance == pytest.approx(0.6, rel=0.01)
    assert math.degrees(cage.rotation) == pytest.approx(36.9, abs=1)


@pytest.mark.parametrize(
    ("colours", "corners"),
    [
        ((MAGENTA, CYAN), (True, False)),
        ((MAGENTA, CYAN, MAGENTA), (False, False)),
        ((CYAN, MAGENTA), (False, True)),
    ],
)
def test_posts_are_told_apart_with_their_tops_out_of_the_frame(colours, corners):
    cage = detect(photograph(*post(0.145, 0, *colours)), 0).objects["cage"]
    assert (cage.left is not None, cage.right is not None) == corners
    assert cage.distance == pytest.approx(0.145, rel=0.01)


def test_two_posts_in_line_are_not_taken_for_one_nearer_post():
    frame = Renderer(Profile()).draw((-0.364, 0.547, 0.251), None)
    cage = detect(frame, 0).objects.get("cage")
    assert cage is None or cage.distance > 0.16


def test_rendered_frames_read_back_across_the_diagonal():
    renderer = Renderer(Profile())
    for heading in np.arange(0, 6.2, 0.2):
        seen = detect(renderer.draw((-0.55, -0.55, 0.9), (0.55, 0.55, heading)), 0).objects
        assert seen["agent"].distance == pytest.approx(1.556, rel=0.03)
        assert degrees_between(seen["agent"].rotation, heading - math.pi / 4) < 7
        assert seen["cage"].distance == pytest.approx(1.275, rel=0.01)


def test_a_raised_camera_reads_the_collar_too():
    profile = Profile(camera=Camera(elevation=0.15, width=640, height=480))
    agent = Detector(profile).detect(Renderer(profile).draw((0, 0, 0), (0.3, 0, 1)), 0).objects["agent"]
    assert (agent.x, agent.distance, agent.rotation) == pytest.approx((0.5, 0.3, 1), abs=0.01)


@pytest.mark.skipif("TLRL_PUBLIC_DATA" not in os.environ, reason="TLRL_PUBLIC_DATA is not set")
def test_cluttered_photographs_show_nothing():
    paths = list(Path(os.environ["TLRL_PUBLIC_DATA"], "clutter").glob("*.*g"))
    assert paths
    for path in paths:
        image = cv2.imread(str(path))
        for frame in image, cv2.flip(image, 1), cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA):
            assert detect(frame, 0).objects == {}, path.name


def test_random_blocks_of_marker_colours_never_crash_it():
    random = np.random.default_rng(0)
    palette = np.array([RED, YELLOW, GREEN, BLUE, MAGENTA, CYAN, (140, 140, 140)], np.uint8)
    for _ in range(60):
        blocks = palette[random.integers(7, size=random.integers(1, 40, 2))]
        frame = cv2.resize(blocks, random.integers(16, 200, 2).tolist(), interpolation=cv2.INTER_NEAREST)
        assert all(0 < found.distance < 10 for found in detect(frame, 0).objects.values())


@pytest.mark.parametrize(
    "frame", [np.zeros((240, 320), np.uint8), np.zeros((240, 320, 3)), np.zeros((2, 2, 3), np.uint8)]
)
def test_a_bad_frame_is_refused(frame):
    with pytest.raises(ValueError, match="a frame"):
        detect(frame, 0)


def walk(*frames, gap=1 / 30):
    """What one detector makes of the last of these frames."""
    detector = Detector(Profile())
    return [detector.detect(frame, 1 + gap * tick) for tick, frame in enumerate(frames)][-1].objects


def half_hidden(side):
    """The collar spans columns 129 to 191, and a third of it is covered."""
    frame = photograph(*collar(0.3, 0, 0.1))
    frame[:, slice(100, 150) if side == "left" else slice(170, 220)] = 90
    return frame


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_partly_hidden_collar_is_followed(side):
    agent = walk(photograph(*collar(0.3, 0.02, 0.15)), half_hidden(side))["agent"]
    assert (agent.x, agent.distance) == pytest.approx((0.5, 0.3), abs=0.004)
    assert degrees_between(agent.rotation, 0.1) < 3


@pytest.mark.parametrize("gap", [0, -0.03, 0.5], ids=["same time", "earlier", "long after"])
def test_an_unrelated_frame_is_judged_alone(gap):
    assert walk(photograph(*collar(0.3, 0, 0.1)), half_hidden("left"), gap=gap) == {}


def test_a_part_is_not_believed_far_from_the_track():
    assert walk(photograph(*collar(0.6, 0, 0.1)), half_hidden("left")) == {}
    assert walk(photograph(*collar(0.3, 0, 2.0)), half_hidden("left")) == {}


def test_a_track_does_not_stand_in_for_a_marker_that_has_gone():
    assert walk(photograph(*collar(0.3, 0, 0.1)), photograph()) == {}


@pytest.mark.parametrize("side", [-1, 1])
def test_clipped_markers_are_followed_to_the_side_of_the_frame(side):
    def view(left):
        markers = collar(0.3, side * left, side * 0.5) + post(0.3, side * left, MAGENTA, CYAN, MAGENTA)
        return photograph(*markers)

    assert walk(view(0.17)) == {}
    seen = walk(view(0.13), view(0.17))
    for name in "agent", "cage":
        assert seen[name].x == pytest.approx(0.5 - FOCAL * side * 0.17 / 0.3, abs=1 / 320)
        assert seen[name].distance == pytest.approx(0.345, rel=0.02)


def test_a_nearer_stranger_does_not_steal_the_track():
    both = photograph(*collar(0.5, 0.1, 0), *collar(0.3, -0.08, 0))
    assert walk(both)["agent"].x > 0.5
    assert walk(photograph(*collar(0.5, 0.1, 0)), both)["agent"].x < 0.5


@pytest.mark.parametrize("upside_down", [False, True])
def test_a_real_lens_reads_as_an_ideal_one(upside_down):
    distortion = (-0.27, 0.08, 0.01, -0.012, 0.02)
    camera = Camera(centre_x=0.54, centre_y=0.47, aspect=1.04, distortion=distortion, upside_down=upside_down)
    ideal = photograph(*collar(0.3, 0.12, 1), *post(0.5, -0.24, MAGENTA, CYAN, MAGENTA), width=640)
    matrix = np.array([[320 * FOCAL, 0, 0.54 * 320 - 0.5], [0, 332.8 * FOCAL, 0.47 * 240 - 0.5], [0, 0, 1]])
    pixels = np.mgrid[:320, :240].T.reshape(-1, 1, 2).astype(float)
    rays = cv2.undistortPoints(pixels, matrix, np.array(distortion)).reshape(240, 320, 2)
    source = (-1 if upside_down else 1) * 640 * FOCAL * rays + (319.5, 239.5)
    frame = cv2.remap(ideal, source.astype(np.float32), None, cv2.INTER_LINEAR)

    detector = Detector(Profile(camera=camera))
    seen = detector.detect(frame, 0).objects
    assert (seen["agent"].x, seen["cage"].x) == pytest.approx(
        (0.5 - FOCAL * 0.4, 0.5 + FOCAL * 0.48), abs=0.002
    )
    assert (seen["agent"].distance, seen["cage"].distance) == pytest.approx((0.323, 0.555), rel=0.02)
    assert degrees_between(seen["agent"].rotation, 1 - math.atan(0.4)) < 3
    left, top, width, height = detector.marks["middle"]
    assert tuple(frame[top + height // 2, left + width // 2]) == CYAN


def test_white_balance_undoes_a_strong_tint():
    frame = (photograph(*collar(0.3, 0, 0)) * (0.5, 0.55, 1)).astype(np.uint8)
    assert detect(frame, 0).objects == {}
    balanced = Profile(colours=Colours(white_balance=(0.55, 1, 1.1)))
    assert Detector(balanced).detect(frame, 0).objects["agent"].distance == pytest.approx(0.3, rel=0.02)


@pytest.mark.parametrize("step", [0, 1])
def test_a_frame_need_not_be_contiguous(step):
    frame = photograph(*collar(0.3, 0.05, 1))
    detector = Detector(Profile(), step)
    expected = detector.detect(frame, 0)
    assert "agent" in expected.objects
    for view in np.asfortranarray(frame), cv2.cvtColor(frame, cv2.COLOR_BGR2RGBA)[..., 2::-1]:
        assert detector.detect(view, 0) == expected


@pytest.mark.skipif("TLRL_PUBLIC_DATA" not in os.environ, reason="TLRL_PUBLIC_DATA is not set")
@pytest.mark.parametrize("is_post", [False, True])
def test_markers_are_read_over_photographs_in_poor_light(is_post):
    """A small sample of the benchmark, with bounds widened to suit."""
    clutter = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "vision_clutter.py"))
    photos = clutter["photographs"](Path(os.environ["TLRL_PUBLIC_DATA"], "clutter"))
    seen, false, pixels, _, degrees = clutter["score"](photos, 320, is_post, 100, np.random.default_rng(7))
    assert seen >= 0.95
    assert false <= 0.02
    assert pixels < 1.3
    assert degrees < 8


FRAMES = Path(__file__).parent / "frames"
"""Drawn by MuJoCo: with 8 pixels of smear, in shade with a printer's inks, and with side-lit posts."""
TRUTH = list(csv.DictReader((FRAMES / "truth.csv").read_text().splitlines()))


@pytest.mark.parametrize("truth", TRUTH, ids=lambda row: row["frame"])
def test_markers_are_read_in_real_light(truth):
    seen = detect(cv2.imread(str(FRAMES / truth["frame"])), 0).objects
    assert list(seen) == [truth["object"]]
    assert seen[truth["object"]].x == pytest.approx(float(truth["x"]), abs=0.01)
    assert seen[truth["object"]].distance == pytest.approx(float(truth["distance"]), rel=0.1)


def smeared(frame, pixels=9):
    return np.sqrt(cv2.blur(np.square(frame, dtype=np.float32), (pixels, 1))).round().astype(np.uint8)


@pytest.mark.parametrize(("ahead", "has_heading"), [(0.2, True), (0.5, True), (0.9, False)])
def test_a_smeared_collar_is_placed_and_has_the_right_heading_or_none(ahead, has_heading):
    for heading in np.radians(np.arange(0, 360, 35)):
        agent = detect(smeared(photograph(*collar(ahead, 0, heading))), 0).objects["agent"]
        assert agent.x == pytest.approx(0.5, abs=2.5 / 320)
        assert agent.distance == pytest.approx(ahead, rel=0.06)
        assert agent.rotation is not None or not has_heading
        assert agent.rotation is None or degrees_between(agent.rotation, heading) < 15


@pytest.mark.parametrize("colours", [(RED,) * 4, (GREEN,) * 4, (BLUE, GREEN, YELLOW, RED)])
def test_smear_makes_no_collar_of_a_lookalike(colours):
    for heading in np.arange(0, 6.2, 0.7):
        assert detect(smeared(photograph(*collar(0.6, 0, heading, colours))), 0).objects == {}


def test_a_smeared_post_is_read():
    cage = detect(smeared(photograph(*post(0.7, 0.07, MAGENTA, CYAN, MAGENTA))), 0).objects["cage"]
    assert (cage.x, cage.distance) == pytest.approx((0.5 - FOCAL * 0.1, 0.703), rel=0.02)


def head(ahead, top):
    return ahead, 0, 0.016, 0.1, top, 0, math.tau, (30, 30, 30)


def test_the_middle_post_is_read_over_the_followers_head():
    middle = post(0.4, 0, MAGENTA, CYAN, MAGENTA)
    cage = detect(photograph(*middle, *collar(0.2, 0, 0), head(0.2, 0.122)), 0).objects["cage"]
    assert (cage.x, cage.distance, cage.right) == (
        pytest.approx(0.5, abs=0.003),
        pytest.approx(0.4, rel=0.05),
        None,
    )
    assert detect(photograph(*middle, head(0.2, 0.122)), 0).objects == {}


@pytest.mark.parametrize(("side", "colours"), [(1, (MAGENTA, CYAN)), (-1, (CYAN, MAGENTA))])
def test_a_lone_corner_gives_the_cage_only_if_the_middle_must_be_out_of_the_frame(side, colours):
    def cage(*patches):
        return detect(photograph(*patches), 0).objects.get("cage")

    assert cage(*post(0.9, side * -0.4, *colours)).x == (side > 0)
    assert cage(*post(0.9, side * 0.1, *colours)) is None
    near = post(0.35, side * 0.05, *colours)
    assert cage(*near).x == (side > 0)
    assert cage(*near, *collar(0.2, side * -0.04, 0)) is None
    assert cage(*near, *collar(0.2, side * -0.13, 0)) is None


def test_a_camera_that_is_off_level_reads_smear_once_it_has_seen_a_sharp_collar():
    sharp = np.roll(photograph(*collar(0.7, 0, 2.6)), 18, axis=0)
    assert walk(smeared(sharp)) == {}
    assert walk(sharp, smeared(sharp))["agent"].distance == pytest.approx(0.7, rel=0.05)
