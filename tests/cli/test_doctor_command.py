import json
from pathlib import Path


def findings(result):
    return {finding["check"]: finding for finding in map(json.loads, result.stdout.splitlines())}


def test_a_healthy_robot_passes(tlrl):
    assert "ok       left wheel   turns forward" in tlrl("doctor --on virtual --move").stdout


def test_a_board_on_a_pty_and_a_video(tlrl, port, write_video):
    write_video("clip.avi", 100)
    Path("robot.toml").write_text(f'board.port = "{port}"\ncamera.source = "clip.avi"')
    found = findings(tlrl("doctor --robot robot.toml --json", status=1))
    assert [found[check]["status"] for check in ("port", "firmware", "battery")] == ["ok"] * 3
    # The video has ten frames a second.
    assert found["frame rate"]["status"] == "failed"
    assert found["neck"]["detail"] == "needs --move"


def test_nothing_plugged_in(tlrl, tmp_path):
    Path("robot.toml").write_text(f'board.port = "{tmp_path}/tty"\ncamera.source = "none.avi"')
    found = findings(tlrl("doctor --robot robot.toml --json --move", status=1))
    assert "does not exist" in found["port"]["detail"]
    assert [check for check in found if found[check]["status"] == "failed"] == ["port", "camera"]


def test_real_motors_need_a_profile(refused):
    assert "--robot" in refused("doctor --move")
