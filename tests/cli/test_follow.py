"""`tlrl follow` opens a pty to the real firmware, in a simulated follower. A video is its camera."""

import math
import signal
import threading
from pathlib import Path

import pytest

from firmware_bridge.emulators.server import Server
from firmware_bridge.emulators.virtual_board import VirtualBoard
from tlrl_embedded.platforms.wiring import Wiring


@pytest.fixture
def lab(make_scene, write_video):
    """The guide stands close behind the follower, which should go ahead. The receivers are out of order."""
    write_video("camera.avi", 300)
    scene = make_scene((-0.16, 0, 0), (0, 0, 0), beacon__channels=[6, 4, 5])
    board, done = VirtualBoard(), threading.Event()
    wiring = Wiring(VirtualBoard(), scene)
    wiring.add_partner(board)
    with Server(board) as server:
        Path("robot.toml").write_text(
            f'board.port = "{server.path}"\ncamera.source = "camera.avi"\nbeacon.channels = [6, 4, 5]\n'
            "safety = {command_timeout = 0.25, max_age = 1}"
        )
        thread = threading.Thread(target=server.serve, args=(wiring.wait_until, done.is_set))
        thread.start()
        yield scene.world.partner.pose, board
        done.set()
        thread.join()


def test_it_gives_way_to_the_beacon_until_ctrl_c(lab, spawn, wait_for):
    pose, board = lab
    process = spawn("follow --robot robot.toml --rearm")
    wait_for(lambda: pose.x > 0.04 or process.poll() is not None)
    assert abs(math.atan2(pose.y, pose.x)) < 0.5
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 130, errors
    assert errors.startswith("Following.")
    wait_for(lambda: board.duty == (0, 0))


def test_it_rearms_after_a_reboot_and_never_after_the_stop_pin(lab, spawn, wait_for):
    _, board = lab
    process = spawn("follow --robot robot.toml --rearm")
    wait_for(lambda: any(board.duty))
    board.reboot()
    wait_for(lambda: any(board.duty))
    board.set_stop_pin(True)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "Re-arming after a fault: the board rebooted" in errors
    assert errors.splitlines()[-1].startswith("Error: the stop pin")


def test_real_motors_never_turn_by_the_built_in_profile(refused, monkeypatch):
    monkeypatch.setattr("tlrl_embedded.tasks.guidance.follower_program.follow", pytest.fail)
    assert "--robot" in refused("follow")


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ("beacon.channels = [3, 4, 5]", "beacon.channels"),
        ("beacon.channels = [4, 4, 5]", "beacon.channels"),
        ("beacon.receivers = 4", "at most 7"),
        ('board.protocol = "ros_arduino_bridge"', "our firmware"),
    ],
)
def test_receivers_that_the_board_cannot_read_are_refused(refused, write_video, profile, cause):
    write_video("camera.avi", 5)
    Path("robot.toml").write_text(f'camera.source = "camera.avi"\nboard.port = "no-board"\n{profile}')
    assert cause in refused("follow --robot robot.toml")
