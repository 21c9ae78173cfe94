"""Each fault is built into a virtual robot, and the doctor, who has the healthy profile, must name it."""

import os
from pathlib import Path

import numpy as np
import pytest

from benchmarks.calibrate import HandledRobot
from firmware_bridge.emulators.faults import Faults, FaultyLink
from firmware_bridge.emulators.ros_arduino import RosArduino
from tlrl_embedded.control.ros_robot import RosRobot
from tlrl_embedded.doctor import check_robot, computer
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.platforms.wiring import Wiring

HEALTHY = Profile()
AHEAD = np.pi / 2


def platform_with(changes=None, tamper=None, **options):
    platform = HandledRobot(HEALTHY.updated(changes or {}, "truth"), **options)
    if tamper:
        tamper(platform)
    return platform


def complaints(platform, profile=HEALTHY, move=True):
    findings = list(check_robot(profile, platform, move))
    assert len({finding.check for finding in findings}) == len(findings) == 15
    assert all(finding.fix for finding in findings if finding.status in ("failed", "warning"))
    return {f.check: f"{f.detail} {f.fix}" for f in findings if f.status in ("failed", "warning")}


def inputs(change):
    """Tampers with the wires into the board: (left, right, analog, battery)."""

    def tamper(platform):
        wired = platform.link.set_inputs
        platform.link.set_inputs = lambda *values: wired(*change(*values))

    return tamper


def frames(change):
    def tamper(platform):
        frame = platform.next_frame
        platform.next_frame = lambda: change(platform, *frame())

    return tamper


def floating_ir(platform):
    random = np.random.default_rng(0)
    inputs(lambda left, right, ir, volts: (left, right, [ir[0], int(random.integers(300)), *ir[2:]], volts))(
        platform
    )


def frozen(platform):
    first, _ = platform.next_frame()
    frames(lambda _, frame, arrival: (first, arrival))(platform)


def hiccup(platform, frame, arrival):
    if 2.0 < arrival < 2.04:
        platform.clock.wait_until(arrival + 0.27)
    return frame, arrival


def no_camera(*_):
    raise OSError("cannot open camera 0")


def no_sketch(platform):
    platform.link.write = lambda _: None


def brown_out(platform):
    inputs(lambda *values: values if not any(platform.link.duty) else platform.link.reboot() or values)(
        platform
    )


FAULTS = {
    "unplugged": ("port", "unplugged", {"tamper": lambda w: w.link.unplug(100)}),
    "not flashed": ("firmware", "tlrl flash", {"tamper": no_sketch}),
    "stop pin open": ("stop pin", "D8", {"tamper": lambda w: w.link.set_stop_pin(True)}),
    "noisy cable": ("link", "shielded", {"faults": Faults(corruption=0.15)}),
    "slow link": ("round trip", "command_timeout", {"faults": Faults(delay=0.05)}),
    "flat battery": ("battery", "Charge", {"changes": {"battery.volts": 6.3}}),
    "battery off": ("battery", "Switch", {"changes": {"battery.volts": 0.1}}),
    "wrong divider": ("battery", "full_scale", {"changes": {"battery.full_scale_volts": 10}}),
    "IR stuck": (
        "IR",
        "sensor 2 ",
        {"tamper": inputs(lambda a, b, ir, c: (a, b, [*ir[:2], 1023, ir[3]], c))},
    ),
    "IR unplugged": (
        "IR",
        "sensor 0 (at 20 degrees) gives no signal",
        {"tamper": inputs(lambda a, b, ir, c: (a, b, [0, *ir[1:]], c))},
    ),
    "IR floating": ("IR", "sensor 1 (at -20 degrees) jumps", {"tamper": floating_ir}),
    "no camera": ("camera", "cannot open", {"tamper": frames(no_camera)}),
    "lens cap": ("camera", "lens cap", {"tint": (0.03, 0.03, 0.03)}),
    "frozen picture": ("camera", "same picture", {"tamper": frozen}),
    "wrong mode": ("camera", "320x180", {"changes": {"camera.height": 180}}),
    "slow camera": ("frame rate", "15 a second", {"changes": {"camera.rate": 15}}),
    "camera stalls": ("frame age", "max_age", {"tamper": frames(hiccup)}),
    "facing a wall": (
        "markers",
        "does not see the collar",
        {"tamper": lambda w: w.place(Pose(0, 0, -AHEAD, 0), Pose(0, 0.3, 0, 0))},
    ),
    "upside down": ("markers", "upside_down = true", {"changes": {"camera.upside_down": True}}),
    "neck reversed": ("neck", "us_per_deg = -10", {"changes": {"neck.us_per_deg": -10}}),
    "neck dead": ("neck", "does not turn", {"changes": {"neck.range_deg": 0}}),
    "neck scale": ("neck", "tlrl-calibrate neck", {"changes": {"neck.us_per_deg": 6}}),
    "late frames": ("latency", "tlrl-calibrate neck", {"changes": {"camera.latency": 0.15}}),
    "motor reversed": (
        "left wheel",
        "reversed Set wheels.left.motor_reversed = true.",
        {"changes": {"wheels.left.motor_reversed": True}},
    ),
    "encoder reversed": (
        "right wheel",
        "reversed Set wheels.right.encoder_reversed = true.",
        {"changes": {"wheels.right.encoder_reversed": True}},
    ),
    "both reversed": (
        "right wheel",
        "motor_reversed = true. Set wheels.right.encoder_reversed",
        {"changes": {"wheels.right.motor_reversed": True, "wheels.right.encoder_reversed": True}},
    ),
    "encoder dead": ("left wheel", "counts nothing", {"tamper": inputs(lambda _, *rest: (0, *rest))}),
    "brown-out": ("left wheel", "browns out", {"tamper": brown_out}),
}


@pytest.mark.parametrize(("check", "words", "fault"), FAULTS.values(), ids=FAULTS)
def test_names_the_fault_and_nothing_else(check, words, fault):
    found = complaints(platform_with(**fault))
    assert words in found.pop(check)
    # What the camera could not confirm is said, but not as another fault.
    assert all("did not see the robot turn" in text for text in found.values()), found


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"wheels.encoders": False},
        {"neck.us_per_deg": -9, "wheels.left.motor_reversed": True, "camera.latency": 0.2},
    ],
)
def test_a_robot_that_is_as_described_has_no_fault(changes):
    findings = list(
        check_robot(HEALTHY.updated(changes, "profile"), platform_with(changes, seed=3), move=True)
    )
    assert {finding.status for finding in findings} == {"ok"}, findings


@pytest.mark.parametrize("ros", [False, True])
@pytest.mark.parametrize(
    ("motors", "encoders", "words"),
    [
        (-1, 1, "the motors' left and right"),
        (1, -1, "the encoders' left and right"),
        (-1, -1, "of the motors and of"),
    ],
)
def test_swapped_plugs_are_not_called_reversed_wheels(ros, motors, encoders, words):
    platform = ros_platform({}) if ros else platform_with()

    class Crossed:
        duty = property(lambda _: platform.link.duty[::motors])

        def set_inputs(self, left, right, *others):
            platform.link.set_inputs(*(left, right)[::encoders], *others)

        def __getattr__(self, name):
            return getattr(platform.link, name)

    platform.clock = platform._wiring = Wiring(Crossed(), platform.scene)
    found = complaints(platform, HEALTHY.updated(ROS if ros else {}, "profile"))
    assert words in found["left wheel"]
    assert words in found["right wheel"]


def test_wheels_that_are_both_reversed_are_not_called_swapped():
    changes = {
        f"wheels.{side}.{part}_reversed": True for side in ("left", "right") for part in ("motor", "encoder")
    }
    assert "Set wheels.left.motor_reversed" in complaints(platform_with(changes))["left wheel"]


def test_a_wheel_that_the_stop_reflex_holds_back_is_not_blamed():
    platform, near = platform_with(), []

    def obstacle_once_driven(left, right, ir, volts):
        near.extend(filter(None, platform.link.duty))
        return left, right, [500] * 4 if near else ir, volts

    inputs(obstacle_once_driven)(platform)
    assert "stop reflex" in complaints(platform)["left wheel"]


def test_a_robot_with_no_cage_is_healthy():
    platform = platform_with({})
    platform.place(Pose(0, 0.2, -AHEAD, 0), Pose(0, -0.2, 0.4, 0))
    assert not complaints(platform)


def test_an_upside_down_view_of_the_cage_alone_never_blames_the_motors():
    platform = platform_with({"camera.upside_down": True})
    platform.place(Pose(0, -0.2, AHEAD, 0), Pose(0.4, -0.4, 0, 0))
    found = complaints(platform)
    assert "markers" in found
    assert not any("reversed" in text or "wrong way" in text for text in found.values())


ROS = {"board.protocol": "ros_arduino_bridge", "neck.range_deg": 0, "ros.ir_pins": [0, 1, 2, 3]}


def ros_platform(changes, **build):
    platform = platform_with(ROS | changes)
    platform.link = FaultyLink(RosArduino(**build), Faults())
    platform.clock = Wiring(platform.link, platform.scene)
    platform.connect = lambda profile: RosRobot(platform.link.connect, profile, platform.clock)
    return platform


@pytest.mark.parametrize(
    ("described", "hidden"),
    [
        ({}, {}),
        ({}, {"wheels.dead_band": 0.35}),
        ({"wheels.ticks_per_metre": 1500}, {}),
        ({"wheels.ticks_per_metre": 16500, "wheels.lag": 0.3, "camera.rate": 15}, {}),
    ],
)
def test_a_healthy_ros_arduino_bridge_moves_a_little_and_passes(described, hidden):
    platform = ros_platform({"ros.battery_pin": 7} | described | hidden)
    wheel, farthest = platform.world.robot.left, []
    inputs(lambda *values: farthest.append(wheel.travel) or values)(platform)
    assert not complaints(platform, HEALTHY.updated(ROS | described, "profile"))
    assert 0.01 < max(farthest) < 0.04


@pytest.mark.parametrize(
    ("changes", "build", "words"),
    [
        ({"wheels.left.motor_reversed": True}, {}, "its motor is reversed Swap the motor's two wires."),
        ({"wheels.left.encoder_reversed": True}, {}, "Swap the encoder's two signal wires."),
        ({"wheels.encoders": False}, {}, "counts nothing Check the encoder's wires."),
        ({}, {"servos": "listed", "forward_pwm": False}, "take the PWM from D9 and D10"),
    ],
)
def test_a_ros_arduino_bridge_is_given_fixes_that_it_can_take(changes, build, words):
    platform = ros_platform(changes, **build)
    wheel, travels = platform.world.robot.left, []
    inputs(lambda *values: travels.append(abs(wheel.travel)) or values)(platform)
    assert words in complaints(platform, HEALTHY.updated(ROS, "profile"))["left wheel"]
    assert max(travels) < 0.04


@pytest.mark.filterwarnings("ignore:ros.ir_pins is empty")
def test_ros_arduino_bridge_is_checked_as_far_as_it_can_be():
    profile = HEALTHY.updated(ROS | {"ros.ir_pins": []}, "profile")
    statuses = {finding.check: finding.status for finding in check_robot(profile, ros_platform({}))}
    assert [statuses[check] for check in ("firmware", "link", "stop pin", "round trip", "IR")] == [
        "ok",
        "ok",
        "skipped",
        "skipped",
        "skipped",
    ]


def test_faults_in_the_board_and_the_camera_are_named_together():
    platform = platform_with({"camera.rate": 15}, lambda w: w.link.set_stop_pin(True))
    assert complaints(platform).keys() == {"stop pin", "frame rate"}


@pytest.mark.parametrize(
    ("move", "changes", "driven"), [(False, {}, False), (True, {"battery.volts": 6}, False), (True, {}, True)]
)
def test_wheels_turn_only_if_asked_and_fit_to(move, changes, driven):
    platform, pins = platform_with(changes), set()
    inputs(lambda *values: pins.add((platform.link.duty, platform.link.servo_us)) or values)(platform)
    complaints(platform, move=move)
    assert any(any(duty) for duty, _ in pins) == driven
    assert ({pulse for _, pulse in pins} <= {0, 1500}) == (not move)
    assert platform.link.duty == (0, 0)
    robot = platform.world.robot.pose
    assert (robot.x, robot.y, robot.heading) == pytest.approx((0, -0.2, AHEAD), abs=0.05)


def test_a_port_that_is_barred_names_the_group(tmp_path, monkeypatch):
    port = tmp_path / "tty"
    port.touch()
    profile = HEALTHY.updated({"board.port": str(port), "camera.source": "clip.avi"}, "profile")
    assert computer.permissions(profile).status == "ok"
    # File modes do not bar root.
    monkeypatch.setattr(os, "access", lambda path, _: Path(path) != port)
    assert "usermod -aG dialout" in computer.permissions(profile).fix


def test_a_refused_priority_is_a_warning(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    finding = computer.real_time()
    assert (finding.status, "no priority" in finding.detail, "rtprio 40" in finding.fix) == (
        "warning",
        True,
        True,
    )


def test_two_opencvs_are_a_warning(tmp_path, monkeypatch):
    for name in "opencv-python", "opencv-contrib-python":
        folder = tmp_path / f"{name.replace('-', '_')}-4.10.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 4.10\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "overwrite each other" in computer.versions().detail
