"""Runs the commands of docs/tutorial.md, in order, as a reader with no hardware is told to.

Those that such a reader skips run too, with emulated devices. Only installing and `sudo` are left out.
"""

import os
import re
import shlex
import subprocess
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from benchmarks.calibrate import HandledRobot, PersonWithRuler
from calibration.cli.colours import FRAMES, STALE_FRAMES
from calibration.cli.main import calibrate
from firmware_bridge.emulators import avr
from tests.calibration.test_camera import photographs
from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.tasks.profile_file import load_profile

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/tutorial.md").read_text()
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()
WITH_NO_HARDWARE = dict(re.findall(r"^\| `(.+)` \| `(.+)` \|$", PAGE, re.MULTILINE))
LEFT_OUT = ("make build", ". .venv/bin/activate", "sudo ")
SHORTER = {
    "--episodes 10 --out ": "--episodes 1 --set time_limit=1 --out ",
    "--episodes 10 ": "--episodes 1 ",
    "--episodes 20 ": "--episodes 2 ",
    "--episodes 300 ": "--episodes 3 ",
    "--out runs/twin ": "--episodes 5 --out runs/twin ",
    "--out runs/guide-twin ": "--episodes 5 --out runs/guide-twin ",
    "--dashboard ": "--dashboard --dashboard-port 0 ",
    "tlrl drive ": "tlrl drive --episodes 1 --set time_limit=0.5 --dashboard-port 0 ",
    "tlrl follow ": "tlrl follow --seconds 1.5 ",
}


def changed(command, *tables):
    command += " "
    for table in tables:
        for before, after in table.items():
            command = command.replace(before, after)
    return command


def profile_for(port, write_video, path):
    write_video("camera.avi", 300)
    Path(path).write_text(f'board.port = "{port}"\ncamera.source = "camera.avi"\nsafety.max_age = 1')


def calibrate_with_help(arguments, monkeypatch):
    """A simulated person shows the printed board or the markers, and holds the ruler."""
    with (
        HandledRobot(load_profile(Path("robot.toml"))).disconnected() as platform,
        monkeypatch.context() as patch,
    ):
        person = PersonWithRuler(platform, seed=0)
        markers = (frames[0] for frames in person.show_markers() for _ in range(STALE_FRAMES + FRAMES))
        shown = iter(photographs()) if arguments == ["camera"] else markers
        stream = SimpleNamespace(lock=dict, period=0.1, read=lambda: next(shown, None))
        patch.setattr("tlrl_embedded.vision.sources.Stream", lambda *_, **__: nullcontext(stream))
        patch.setattr("calibration.cli.terminal.Terminal", lambda: person)
        patch.setattr("tlrl_embedded.platforms.hardware.HardwarePlatform", lambda _: platform)
        result = CliRunner().invoke(calibrate, arguments, input="\n" * 3, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.mark.skipif(not avr.available() and os.environ.get("CI") != "true", reason="needs the AVR toolchain")
def test_every_command_runs_and_leaves_what_the_page_says(tlrl, request, write_video, rows, monkeypatch):
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setattr("tlrl_embedded.cli.learn.DEMO_TRIALS", 1)
    monkeypatch.setattr("tlrl_embedded.cli.learn.DEMO_FILMED", 1)
    said = {}
    for command in COMMANDS:
        line, _, output = changed(command, WITH_NO_HARDWARE, SHORTER).partition(" > ")
        program, *arguments = shlex.split(line)
        if arguments[:1] == ["follow"]:
            profile_for(request.getfixturevalue("port"), write_video, "follower.toml")
        with monkeypatch.context() as patch:
            if arguments[:1] == ["drive"]:
                patch.setattr(Arbiter, "held", 0)
            if program == "tlrl":
                said[arguments[0]] = tlrl("", *arguments).stdout
            elif program == "tlrl-calibrate":
                calibrate_with_help(arguments, monkeypatch)
            elif not command.startswith(LEFT_OUT):
                subprocess.run([program, *arguments], check=True)
        if output:
            Path(output.strip()).write_text(said[arguments[0]])

    named = re.findall(r"`(runs/[\w./-]+|markers\.pdf)`", PAGE)
    assert len(named) > 3
    assert [name for name in named if not Path(name).exists()] == []
    assert int(said["run"].partition("%")[0]) == 100
    assert load_profile(Path("robot.toml")).predictor.weights
    assert [len(rows(folder)) for folder in ("runs/floor", "runs/guide")] == [3, 1]
    assert "ExecStart=" in Path("tlrl.service").read_text()
    assert Path("runs/floor/recordings/0001.mp4").stat().st_size


def test_the_first_run_on_hardware_goes_as_typed_through_a_serial_port(tlrl, port, write_video, rows):
    profile_for(port, write_video, "robot.toml")
    for command in COMMANDS:
        if "runs/twin" in command:
            tlrl(changed(command, SHORTER).removeprefix("tlrl "), "--yes")
    assert [row["steps"] for row in rows("runs/floor")] == ["2"]
    assert Path("runs/floor/recordings/0001.mcap").exists()
