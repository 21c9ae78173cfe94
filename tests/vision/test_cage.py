from dataclasses import astuple
from math import atan2, cos, hypot, pi, sin

import pytest

from tlrl_embedded.model.values import Detection
from tlrl_embedded.vision.cage import cage_from_posts

FOCAL = 0.5


def posts_from(x, y, gaze):
    """A pinhole's view of posts at x = -0.2, 0 and 0.2 on the wall y = 0."""
    offsets = [(post - x, -y) for post in (-0.2, 0, 0.2)]
    return [
        Detection(
            0.5 + FOCAL * (dx * sin(gaze) - dy * cos(gaze)) / (dx * cos(gaze) + dy * sin(gaze)), hypot(dx, dy)
        )
        for dx, dy in offsets
    ]


@pytest.mark.parametrize("camera", [(0, -0.8, pi / 2), (0.4, -0.5, 2.0), (-0.3, -0.9, 1.5)])
@pytest.mark.parametrize("hidden", [None, 0, 1, 2])
def test_any_two_posts_give_the_centre_and_the_walls_direction(camera, hidden):
    x, y, _ = camera
    posts = posts_from(*camera)
    cage = cage_from_posts(*[None if i == hidden else post for i, post in enumerate(posts)], FOCAL)
    assert astuple(cage)[:3] == pytest.approx((posts[1].x, hypot(x, y), pi / 2 - atan2(-y, -x)))
    assert cage.left == (None if hidden == 0 else posts[0].x)
    assert cage.right == (None if hidden == 2 else posts[2].x)


def test_one_post_gives_no_rotation_and_a_corner_points_past_the_images_edge():
    post = Detection(0.4, 0.7)
    assert cage_from_posts(None, post, None, FOCAL) == Detection(0.4, 0.7)
    assert cage_from_posts(post, None, None, FOCAL) == Detection(1.0, 0.7, left=0.4)
    assert cage_from_posts(None, None, post, FOCAL) == Detection(0.0, 0.7, right=0.4)


def test_no_posts_are_no_cage():
    assert cage_from_posts(None, None, None, FOCAL) is None
