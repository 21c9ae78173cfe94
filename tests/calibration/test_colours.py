import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.camera_images import images_in
from calibration.cli.colours import colours
from calibration.colours import fit_colours
from calibration.fit import PoorFit
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.tasks.profile_file import load_profile
from tlrl_embedded.vision import sources
from tlrl_embedded.vision.detector import Detector

CAMERA = (0.0, -0.2, np.pi / 2)
GREENISH = (0.7, 1.3, 0.7)


@cache
def renderer(**hues):
    return Renderer(Profile().updated({"colours": hues}, ""))


def photograph(heading, tint=(1, 1, 1), camera=CAMERA, **hues):
    """With no follower if `heading` is None. The tint is red, green, blue."""
    renderer(**hues).reseed(0)
    frame = renderer(**hues).draw(camera, None if heading is None else (0.03, 0.2, heading))
    return (frame * tint[::-1]).clip(0, 255).astype(np.uint8)


def both_sides(tint=(1, 1, 1), **hues):
    return [photograph(heading, tint, **hues) for heading in (-np.pi / 2, np.pi / 2)]


def objects_seen(profile, tint):
    """Out of 12, in views that the fit never had."""
    frames = [photograph(heading, tint, (0.1, -0.4, 1.7)) for heading in range(6)]
    return sum(len(Detector(profile).detect(frame, 0.0).objects) for frame in frames)


@pytest.mark.parametrize(
    ("tint", "upside_down"),
    [
        (GREENISH, True),
        ((0.7, 0.7, 1.3), False),
        ((1.3, 1.3, 0.7), True),
        ((1.3, 0.7, 1.3), False),
        ((1.3, 0.7, 0.7), True),
    ],
)
def test_a_tint_is_undone_before_the_way_up_is_known(tint, upside_down):
    frames = [cv2.flip(frame, -1) if upside_down else frame for frame in both_sides(tint)]
    fit = fit_colours(Profile(), frames, [])
    grey = np.multiply(fit.changes["colours.white_balance"], tint)
    assert grey / grey.mean() == pytest.approx([1, 1, 1], abs=0.08)
    assert "not seen" not in fit.report
    assert objects_seen(Profile().updated(fit.changes, ""), tint) == 12


def test_printed_hues_are_measured_across_the_wrap():
    inks = {"red": 348, "yellow": 48, "green": 145, "cyan": 195, "blue": 222, "magenta": 320}
    changes = fit_colours(Profile(), both_sides(**inks), []).changes
    assert {name: changes[f"colours.{name}"] for name in inks} == pytest.approx(inks, abs=2.5)


def test_a_colour_that_never_shows_is_left_alone_and_named():
    fit = fit_colours(Profile(), [photograph(np.pi / 2)], [])
    assert "colours.yellow" in fit.changes
    assert "colours.red" not in fit.changes
    assert "red      not seen" in fit.report


def test_a_coloured_floor_raises_the_saturation_limit_above_it():
    empty = photograph(None)
    empty[200:] = 100, 200, 100
    assert fit_colours(Profile(), both_sides(), []).changes["colours.min_saturation"] < 0.5
    assert 0.5 < fit_colours(Profile(), both_sides(), [empty]).changes["colours.min_saturation"] < 0.62


def test_poor_frames_are_refused_with_advice():
    for level, advice in (10, "dark"), (255, "washed out"), (128, "0.4 m in front"):
        with pytest.raises(PoorFit, match=advice):
            fit_colours(Profile(), [np.full((240, 320, 3), level, np.uint8)], [])
    with pytest.raises(PoorFit, match="a collar shows in the empty arena"):
        fit_colours(Profile(), both_sides(), both_sides())
    with pytest.raises(PoorFit, match=r"only 1\d degrees of hue apart"):
        fit_colours(Profile(), both_sides(cyan=200, blue=217), [])


def test_from_photographs_in_a_light_that_blinds_the_detector(tmp_path, monkeypatch):
    tint = 0.42, 1.2, 0.42
    monkeypatch.chdir(tmp_path)
    for folder, frames in ("markers", both_sides(tint)), ("arena", [photograph(None, tint)]):
        Path(folder).mkdir()
        for number, frame in enumerate(frames):
            cv2.imwrite(f"{folder}/{number}.jpg", frame)
    CliRunner().invoke(colours, "--images markers --empty arena", catch_exceptions=False)
    assert objects_seen(Profile(), tint) == 0
    assert objects_seen(load_profile(Path("robot.toml")), tint) >= 9


def test_live_it_locks_the_camera_afresh_and_stores_the_lock(tmp_path, monkeypatch):
    scenes = [*both_sides(GREENISH), photograph(None, GREENISH)]
    feed = []

    class Device:
        def __init__(self, source, camera):
            assert camera.exposure is None

        def lock(self):
            # Each prompt leaves four old frames in the driver's queue.
            for old, new in zip([scenes[0], *scenes], scenes, strict=False):
                feed.extend([old] * 4 + [new] * 7)
            return {"exposure": 0.01, "colour_temperature": 4600}

        def read(self):
            return feed.pop(0)

        def close(self):
            pass

    monkeypatch.setattr(sources, "UsbCamera", Device)
    (robot := tmp_path / "robot.toml").write_text("camera.exposure = 0.03")
    CliRunner().invoke(colours, ["--robot", robot], input="\n\n\n", catch_exceptions=False)
    profile = load_profile(robot)
    assert (profile.camera.exposure, profile.camera.colour_temperature) == (0.01, 4600)
    assert objects_seen(profile, GREENISH) == 12


def test_inks_that_change_between_lamps_are_refused():
    with pytest.raises(PoorFit, match=r"green varies by \d\d degrees.*one kind of lamp"):
        fit_colours(Profile(), both_sides(green=103) + both_sides(green=147), [])


@pytest.mark.skipif("TLRL_PUBLIC_DATA" not in os.environ, reason="TLRL_PUBLIC_DATA is not set")
def test_public_photographs_of_clutter_give_no_fit():
    with pytest.raises(PoorFit):
        fit_colours(Profile(), list(images_in(Path(os.environ["TLRL_PUBLIC_DATA"], "clutter"))), [])
