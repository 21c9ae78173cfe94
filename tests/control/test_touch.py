"""The reflex, for a task that is meant to touch a ball."""

import math
from dataclasses import astuple, replace

import pytest

from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.serial_robot import board_config
from tlrl_embedded.model.geometry import image_x
from tlrl_embedded.model.values import Command, Detection, Scan, Sighting

WORLD = {"size": [2, 2], "pushable": [{"name": "ball"}, {"name": "vase"}]}
AHEAD = Command(0.1, 0.1, 0.0)
CREEP, STOPPED = 0.05, 0.0


@pytest.fixture
def profile(make_profile):
    return make_profile(world=WORLD).touching(["ball"])


def seeing(profile, time=0.0, **places):
    """Each place is a bearing in degrees and a distance."""
    focal = profile.camera.focal
    objects = {name: Detection(image_x(math.radians(deg), focal), far) for name, (deg, far) in places.items()}
    return Sighting(time, objects)


# The robot's radius is 0.05 m and the ball's 0.03 m, so from 0.115 m the gap is 0.035 m.
@pytest.mark.parametrize(
    ("front", "places", "speed"),
    [
        ((0.035, 0.035), {"ball": (0, 0.115)}, CREEP),
        ((0.3, 0.02), {"ball": (0, 0.08)}, CREEP),  # In contact the sensors show anything.
        ((0.3, 0.3), {"ball": (0, 0.5)}, 0.1),
        ((0.035, 0.035), {}, STOPPED),
        ((0.035, 0.035), {"vase": (0, 0.115)}, STOPPED),
        ((0.035, 0.035), {"agent": (0, 0.135)}, STOPPED),
        ((0.035, 0.035), {"ball": (0, 0.5)}, STOPPED),
        ((0.07, 0.02), {"ball": (0, 0.15)}, STOPPED),  # Something is nearer than the ball.
        ((0.035, 0.035), {"ball": (40, 0.115)}, STOPPED),  # The right sensor cannot be seeing the ball.
        ((0.035, 0.3), {"ball": (40, 0.115)}, CREEP),
        ((0.035, 0.035), {"ball": (0, 0.115), "agent": (10, 0.22)}, STOPPED),
        ((0.035, 0.035), {"ball": (0, 0.115), "agent": (10, 0.6)}, CREEP),
        ((math.nan, 0.3), {"ball": (0, 0.08)}, STOPPED),
    ],
)
def test_it_yields_at_a_creep_only_to_what_the_eye_explains(profile, make_reading, front, places, speed):
    reflex = Reflex(profile)
    command = reflex.apply(AHEAD, make_reading(ir=(*front, 0.3, 0.3)), seeing(profile, **places))
    assert astuple(command) == pytest.approx((speed, speed, 0))
    assert reflex.blocked == (speed == STOPPED)


def test_a_ball_that_is_lost_bars_the_way_though_the_sensors_are_blind(profile, make_reading):
    reflex, touching = Reflex(profile), {"ball": (0, 0.08)}
    speeds = [
        reflex.apply(command, make_reading(time), seeing(profile, time, **places)).left
        for time, command, places in [
            (0.0, AHEAD, touching),
            (0.1, AHEAD, {}),
            (0.4, AHEAD, {}),
            (9.0, AHEAD, {}),
            (9.1, Command(-0.1, -0.1, 0), {}),
            (9.2, AHEAD, touching),
        ]
    ]
    assert speeds == pytest.approx([CREEP, CREEP, STOPPED, STOPPED, -0.1, CREEP])


def test_a_partner_that_the_ball_hides_is_not_forgotten(profile, make_reading):
    reflex = Reflex(profile)
    reflex.apply(AHEAD, make_reading(0), seeing(profile, ball=(0, 0.08), agent=(10, 0.18)))
    assert reflex.apply(AHEAD, make_reading(9), seeing(profile, 9, ball=(0, 0.08))).left == STOPPED


def test_a_worlds_partner_must_have_been_seen_elsewhere(make_profile, make_reading):
    profile = make_profile(world=WORLD | {"partner": [{}]}).touching(["ball"])
    reflex, ball = Reflex(profile), {"ball": (0, 0.08)}
    views = enumerate([ball, ball | {"agent": (25, 1.0)}, ball])
    speeds = [reflex.apply(AHEAD, make_reading(t), seeing(profile, t, **seen)).left for t, seen in views]
    assert speeds == pytest.approx([STOPPED, CREEP, CREEP])


@pytest.mark.parametrize(("others", "speed"), [({}, CREEP), ({50: 0.08}, STOPPED)])
def test_a_lidars_other_echoes_still_stop_it(make_profile, make_reading, others, speed):
    lidar = {"kind": "lidar", "blind": 0.02, "noise": 0.001, "reach": 5}
    profile = make_profile(world=WORLD, sensors={"top": lidar}).touching(["ball"])
    echoes = {deg % 360: 0.075 for deg in range(-15, 16)} | others
    reading = replace(make_reading(), scans={"top": Scan(0, [echoes.get(deg, 5) for deg in range(360)])})
    assert Reflex(profile).apply(AHEAD, reading, seeing(profile, ball=(0, 0.1))).left == pytest.approx(speed)


def test_the_firmware_trades_its_reflex_ahead_for_a_speed_from_which_its_timeout_is_enough(
    make_profile, profile
):
    usual, touching = board_config(make_profile(world=WORLD)), board_config(profile)
    assert (usual.ir_ahead, usual.ir_behind, usual.max_speed) == (0b0011, 0b1100, 1750)
    # 0.04 m in 0.2 + 0.06 + 0.05 + 1 / 30 s, at 7000 ticks a metre.
    assert (touching.ir_ahead, touching.ir_behind, touching.max_speed) == (0, 0b1100, 816)
