import json
import signal

import cv2
import numpy as np
import pytest

from firmware_bridge import Board, Config, serial_port
from firmware_bridge.messages import difference


def test_see_reports_each_frame_of_each_source(tlrl, collar, write_video):
    cv2.imwrite("collar.png", collar)
    cv2.imwrite("empty.png", np.full_like(collar, 150))
    write_video("clip.avi", 2)
    lines = tlrl("see empty.png collar.png clip.avi --json").stdout.splitlines()
    empty, *seen = map(json.loads, lines)
    assert (empty["agent"], empty["cage"]) == (None, None)
    assert [report["frame"] for report in seen] == ["collar.png", "clip.avi#0", "clip.avi#1"]
    for report in seen:
        assert report["agent"]["x"] == pytest.approx(0.25, abs=0.01)
        assert report["state"].keys() == empty["state"].keys()
        assert report["state"] != empty["state"]
    assert tlrl("see empty.png").stdout.startswith("empty.png: agent not seen; cage not seen")
    assert "agent at x 0.25" in tlrl("see collar.png").stdout


def test_emulate_serves_a_board_whose_wheels_turn(spawn, wait_for):
    process = spawn("emulate")
    port = process.stdout.readline().strip()
    with Board(serial_port(port), Config(top_speed=2450, dead_band=1200, lag_ms=60, max_speed=1750)) as board:
        start = board.telemetry

        def spun():
            board.drive(left=-700, right=700, neck_us=1500)
            now = board.poll()
            return difference(now.left, start.left) < -50 and difference(now.right, start.right) > 50

        wait_for(spun)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
