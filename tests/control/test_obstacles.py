import math

import pytest

from tlrl_embedded.control.obstacles import Obstacles
from tlrl_embedded.control.reflex import Reflex
from tlrl_embedded.control.supervisor import Supervisor
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.values import Command, Detection, Reading, Scan, Sighting

# Its rays look ahead, left, back and right. The robot keeps 0.05 + 0.04 m clear round its centre.
CROSS = {"kind": "lidar", "rays": 4, "blind": 0, "noise": 0}
AHEAD = Command(0.1, 0.1, 0.0)


def reading(ranges, time=0.0, scanned=0.0, left=0.0, right=0.0, ir=()):
    return Reading(time, left, right, 0.0, ir, (), 7.4, scans={"it": Scan(scanned, ranges)})


@pytest.fixture
def with_only(make_profile):
    return lambda sensor: make_profile(ir__angles_deg=[], sensors__it=sensor)


@pytest.mark.parametrize(
    ("sensor", "ranges", "ahead", "back"),
    [
        (CROSS, (0.5, 0.06, 0.2, 8), 0.41, 0.11),
        (CROSS | {"blind": 0.2, "noise_share": 0}, (0.5, 8, 8, 8), 0.3, math.inf),
        ({"kind": "sonar", "beam_deg": 0, "angle_deg": 180}, (0.3,), math.inf, 0.26),
        # Its echo is at (0.3, 0.04), and 0.09 from the centre once that is 0.0806 short of it.
        ({"kind": "sonar", "beam_deg": 0, "y": 0.04, "blind": 0}, (0.3,), 0.2194, math.inf),
        ({"kind": "tof", "angle_deg": 90}, (0.035,), math.inf, math.inf),
        (CROSS, (math.nan, 8, 0.2, 8), math.inf, 0.11),
        (CROSS, (math.nan,) * 4, 0, 0),
    ],
)
def test_free_travel_is_as_worked_by_hand(with_only, sensor, ranges, ahead, back):
    obstacles, now = Obstacles(with_only(sensor)), reading(ranges)
    assert [obstacles.free_travel(now, way) for way in (1, -1)] == pytest.approx([ahead, back], abs=1e-4)


def test_an_old_scan_moves_with_the_wheels(with_only):
    obstacles, ranges, quarter = Obstacles(with_only(CROSS)), (0.5, 8, 8, 8), 0.045 * math.pi / 2
    assert obstacles.points(reading(ranges)) == [(0.5, 0)]
    assert obstacles.points(reading(ranges, 0.1, 0, 0.1, 0.1)) == [pytest.approx((0.4, 0))]
    turned_left = reading(ranges, 0.2, 0, 0.1 - quarter, 0.1 + quarter)
    assert obstacles.points(turned_left) == [pytest.approx((0, -0.4))]
    assert obstacles.least_gap(turned_left) == pytest.approx(0.35)


def test_any_one_sensor_stops_the_robot(make_profile):
    profile = make_profile(ir__angles_deg=[0], sensors__it=CROSS)
    for ir, scanned, allowed in (0.3, 8, 0.1), (0.03, 8, 0), (0.3, 0.1, 0):
        assert Reflex(profile).apply(AHEAD, reading((scanned, 8, 8, 8), ir=(ir,))).left == allowed


def drive_for_two_seconds(profile, scans, objects=None):
    supervisor = Supervisor(profile, target="agent")
    for tick in range(60):
        now = Reading(tick / 30, tick / 300, tick / 300, 0.0, (), (), 7.4, scans=scans(tick / 30))
        supervisor.update(AHEAD, now, Sighting(now.time, objects or {}))
        supervisor.permit(AHEAD)


@pytest.mark.parametrize(
    "scans",
    [lambda _: {}, lambda _: {"it": Scan(0.0, (1.0,) * 4)}, lambda now: {"it": Scan(now, (math.nan,) * 4)}],
    ids=["missing", "frozen", "failed"],
)
def test_a_dead_sensor_is_named(with_only, scans):
    with pytest.raises(RobotError, match=r"lidar sensors\.it gives no signal"):
        drive_for_two_seconds(with_only(CROSS), scans)


def test_a_sonar_that_hears_nothing_of_a_partner_before_it_is_dead(with_only):
    profile, partner = with_only({"kind": "sonar"}), {"agent": Detection(0.5, 0.3, 0.0)}
    drive_for_two_seconds(profile, lambda now: {"it": Scan(now, (0.2,))}, partner)
    drive_for_two_seconds(profile, lambda now: {"it": Scan(now, (4.0,))})
    with pytest.raises(RobotError, match="misses what the camera sees"):
        drive_for_two_seconds(profile, lambda now: {"it": Scan(now, (4.0,))}, partner)
