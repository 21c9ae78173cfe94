import math

import numpy as np
import pytest

from tlrl_embedded.model.profile import Profile, Twin
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.runs.starting import new_config
from tlrl_embedded.sim.scene import Scene


class Facing(Scene):
    def place(self):
        return Pose(-0.3, 0, 0, 0), Pose(0, 0, 0, 0)


def episodes(doubts, **changes):
    """The simulator at the start of a hundred episodes, in which only the named values are in doubt."""
    twin = {**dict.fromkeys(Twin.model_fields, 0), "spread": 1, **doubts}
    profile = Profile().updated({"twin": twin, "wheels.slip": 0, "ir.noise": 0, **changes}, "test")
    with SimPlatform(profile, Facing) as platform:
        for seed in range(100):
            platform.reset(np.random.default_rng(seed))
            yield platform


def spans(values, low, high):
    return (min(values), max(values)) == pytest.approx((low, high), abs=0.05 * (high - low))


def test_wheels_truly_differ_while_the_encoders_agree_with_the_commands():
    ratios = []
    for sim in episodes({"wheel_size": 0.1}):
        sim.robot.send(Command(0.1, 0.1, 0))
        sim.clock.wait_until(1)
        reading = sim.robot.read()
        assert (reading.left, reading.right) == pytest.approx((0.094, 0.094), abs=3e-4)
        ratios.append(sim.scene.world.robot.left.travel / 0.094)
    assert spans(ratios, 1 / 1.1, 1.1)


def test_the_neck_is_off_centre_and_does_not_know():
    yaws = []
    for sim in episodes({"neck_centre_deg": 2, "spread": 2}):
        sim.robot.send(Command(0, 0, math.pi / 2))
        sim.clock.wait_until(1)
        assert sim.robot.read().neck == pytest.approx(math.pi / 2)
        yaws.append(math.degrees(sim.scene.world.robot.pose.neck))
    assert spans(yaws, 86, 94)


def test_frames_are_stamped_with_the_believed_latency():
    latencies = []
    for sim in episodes({"latency_seconds": 0.08}):
        sim.clock.wait_until(1)
        assert sim.eye.look().time == pytest.approx(0.95)
        latencies.append(sim.scene.profile.camera.latency)
    assert spans(latencies, 0, 0.13)


def test_ranges_are_misjudged_but_nothing_appears_in_open_space():
    ranges, distances = [], []
    for sim in episodes({"ir_range": 0.25, "focal": 0.25}, **{"ir.angles_deg": (0, 90)}):
        ahead, aside = sim.robot.read().ir
        assert aside == 0.3
        ranges.append(ahead)
        distances.append(sim.eye.look().objects["agent"].distance)
    assert spans(ranges, 0.16, 0.25)
    assert spans(distances, 0.24, 0.375)


@pytest.mark.parametrize(
    ("text", "settings", "spread"),
    [
        (None, {}, None),
        ("", {}, 1),
        ("twin.spread = 0", {}, 0),
        ("", {"twin.spread": 0}, 0),
        (None, {"twin.spread": 2}, 2),
    ],
)
def test_only_a_users_robot_is_in_doubt_unless_told_otherwise(tmp_path, text, settings, spread):
    path = tmp_path / "robot.toml"
    path.write_text(text or "")
    config = new_config({"task": "guidance"}, None if text is None else path, settings)
    assert config.robot.twin.spread == spread
