"""Slips of the hand, and files that are not what they are given as."""

import io
import os
import signal
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from calibration.camera_info import read_lens, write_lens
from calibration.camera_lens import Lens
from calibration.cli.main import calibrate
from tlrl_embedded import Axis, EfficientLearner
from tlrl_embedded.learning.archive import read_archive, write_archive
from tlrl_embedded.runs.policy import Policy

LENS = Lens(640, 480, 530, 531, 321, 239, (0, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("guidnce", "did you mean 'guidance'?"),
        ("mine.py", "mine.py:Class"),
        ("guidance --method two_layer", "did you mean 'two-layer'?"),
        ("guidance --on Hardware", "did you mean 'hardware'?"),
        ("guidance --set epsilom=0", "did you mean 'epsilon'?"),
        ("guidance --set push=1", "did you mean 'follower.push'?"),
        ("pursuit --set hunters=3", "did you mean 'pursuit.hunters'?"),
        ("guidance --set wheels.gain=1", "did you mean 'left.gain' or 'right.gain'?"),
        ("guidance --set wheels.top_speed=1e300", "too large for any robot"),
        pytest.param(
            "guidance --set gamma=" + "[" * 5000, "gamma: Input should be a valid number", id="deep"
        ),
    ],
)
def test_a_slip_gets_advice(refused, line, advice):
    assert advice in refused(f"train {line} --out run")
    assert not Path("run").exists()


def test_an_empty_name_is_not_the_current_folder(refused):
    Path("config.toml").write_text("mine")
    assert "empty" in refused("train capture --overwrite --out", "")
    assert Path("config.toml").read_text() == "mine"


def test_a_file_with_a_policy_inside_is_no_policy(refused, trained):
    Path("0001.mcap").write_bytes(b"\x89MCAP0\r\n" + (trained / "policy.npz").read_bytes())
    assert "not a policy file" in refused("run 0001.mcap")


def test_a_name_that_is_not_utf_8_does_not_reach_opencv(refused, collar):
    latin = Path(os.fsdecode(b"caf\xe9.png"))
    cv2.imwrite("a.png", collar)
    latin.write_bytes(Path("a.png").read_bytes())
    assert "not UTF-8" in refused("see", latin)
    assert "not UTF-8" in refused("see a.png --out", latin.with_suffix(".avi"))


def test_an_image_that_claims_billions_of_pixels_is_refused(refused, collar):
    png = cv2.imencode(".png", collar)[1].tobytes()
    header = b"IHDR" + 2 * (60_000).to_bytes(4) + png[24:29]
    Path("a.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])
    assert "too large" in refused("see a.png")


def test_a_task_saved_as_utf_16_is_refused(refused):
    Path("mine.py").write_text("class Mine: ...", "utf-16")
    assert "UTF-8" in refused("train mine.py:Mine --out run")


def test_a_zip_bomb_is_refused_unread(refused):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as bundle:
        bundle.writestr("header.npy", bytes(2**20))
        bundle.writestr("history.npy", b"")
        bundle.getinfo("history.npy").file_size = 2**29
    Path("bomb.npz").write_bytes(buffer.getvalue())
    assert "claims more data" in refused("run bomb.npz")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda archive: archive.header["policy"].update(seed=1e308), "seed must be"),
        (lambda archive: archive.header["policy"]["actions"].pop(), "the actions that it names"),
        (lambda archive: archive.header["policy"].update(predictor=[[10**400] * 5] * 3), "too large"),
        (lambda archive: archive.arrays.update(history=np.full((1, 4), np.nan)), "history"),
    ],
)
def test_a_policy_that_contradicts_itself_is_refused(refused, trained, spoil, cause):
    archive = read_archive(trained / "policy.npz")
    spoil(archive)
    write_archive("bad.npz", archive)
    assert cause in refused("run bad.npz")


def test_a_policy_with_other_actions_is_refused_before_the_port_is_opened(refused, trained):
    policy = Policy.load(trained / "policy.npz")
    replace(policy, actions=policy.actions[::-1]).save(Path("other.npz"))
    Path("robot.toml").write_text('board.port = "absent"\ncamera.source = "absent.avi"')
    assert "actions" in refused(
        "train guidance --from other.npz --on hardware --robot robot.toml --yes --out run"
    )


def test_a_copy_with_too_little_memory_blames_the_setting():
    learner = EfficientLearner([Axis("x", 0, 1, 4)], actions=2)
    learner.start([0])
    for _ in range(5):
        learner.step(0, [0.5])
    with pytest.raises(ValueError, match=r"^memory cannot be less"):
        learner.copy(memory=2)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [("image_width", "image_widht", "'image_widht'"), ("  rows", "\trows", "line 5")],
)
def test_a_slip_in_a_lens_is_pointed_at(right, wrong, cause):
    path = Path("camera.yaml")
    write_lens(path, LENS)
    path.write_text(path.read_text().replace(right, wrong))
    with pytest.raises(ValueError, match=cause):
        read_lens(path)


@pytest.mark.parametrize("line", ["markers --out mine.pdf", "camera --from camera.yaml --out mine.pdf"])
def test_calibration_overwrites_nothing_unasked(line):
    write_lens(Path("camera.yaml"), LENS)
    Path("mine.pdf").write_text("mine")
    result = CliRunner().invoke(calibrate, line)
    assert (result.exit_code, Path("mine.pdf").read_text()) == (2, "mine")
    assert "--overwrite" in result.stderr


def test_ctrl_c_lets_an_import_finish_and_then_stops(spawn):
    Path("slow.py").write_text(
        f"import os, time\nos.kill(os.getpid(), {signal.SIGINT:d})\nprint('imported')\n"
        "def command():\n    time.sleep(60)\n"
    )
    process = spawn(
        "", python=("-c", "from tlrl_embedded.cli.launch import launch; launch('slow', 'command')")
    )
    assert process.communicate() == ("imported\n", "Stopped.\n")
    assert process.returncode == 130
