import os
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from calibration.boards import Board
from calibration.camera import Survey
from calibration.camera_info import read_lens, write_lens
from calibration.camera_lens import Lens
from calibration.cli import camera as command
from calibration.fit import Fit, PoorFit
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.profile_file import load_profile

MATRIX = np.array([[420.0, 0, 250], [0, 420, 174], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.05, 0, 0, 0])
TILTS = [(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5), (0.3, 0.4), (-0.3, 0.4), (0.3, -0.4), (-0.4, -0.3)]
SHIFTS = [
    (0, 0),
    (0.03, 0.04),
    (-0.06, 0),
    (0.05, 0),
    (-0.06, -0.04),
    (-0.06, 0.04),
    (0.05, -0.03),
    (0.05, 0.04),
]
LENS = Lens(640, 480, 500.0, 501.0, 322.0, 236.0, (-0.1, 0.02, 1e-05, 0.0, 0.0))


def fit_camera(profile, frames, board):
    survey = Survey(board)
    for frame in frames:
        survey.add(frame)
    lens, report = survey.solve()
    return Fit(lens.changes(profile.camera), report)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def public():
    if "TLRL_PUBLIC_DATA" not in os.environ:
        pytest.skip("TLRL_PUBLIC_DATA is not set")
    return Path(os.environ["TLRL_PUBLIC_DATA"])


def run(*arguments):
    result = CliRunner().invoke(command.camera, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@cache
def rays():
    pixels = np.indices((360, 480), np.float32)[::-1].reshape(2, -1).T.copy()
    return cv2.undistortPoints(pixels[:, None], MATRIX, DISTORTION).reshape(360, 480, 2)


@cache
def photographs(charuco=False, tilt=1):
    ink = np.where(Board(charuco=charuco).pattern(), 30, 220).astype(np.uint8)
    return photographs_of(cv2.resize(ink, (400, 280), interpolation=0), tilt)


def photographs_of(board, tilt=1):
    """A picture of a board, at 1.6 pixels a millimetre, through the lens above."""
    paper = cv2.GaussianBlur(np.pad(board, 20, constant_values=220), (3, 3), 0)
    to_paper = np.array([[1600, 0, 219.5], [0, 1600, 159.5], [0, 0, 1]])
    frames = []
    for (pitch, yaw), shift in zip(TILTS, SHIFTS, strict=True):
        pose = cv2.Rodrigues(np.array([tilt * pitch, tilt * yaw, 0.1]))[0]
        pose[:, 2] = *shift, 0.38
        places = cv2.perspectiveTransform(rays(), to_paper @ np.linalg.inv(pose))
        frames.append(cv2.cvtColor(cv2.remap(paper, places, None, 1, borderValue=220), cv2.COLOR_GRAY2BGR))
    return frames


@pytest.mark.parametrize("charuco", [False, True])
def test_a_known_lens_is_recovered(charuco):
    fit = fit_camera(Profile(), photographs(charuco), Board(charuco=charuco))
    camera = Profile().updated(fit.changes, "").camera
    assert camera.focal * 480 == pytest.approx(420, rel=0.005)
    assert (camera.centre_x * 480, camera.centre_y * 360) == pytest.approx((250.5, 174.5), abs=1.5)
    assert camera.distortion[0] == pytest.approx(-0.2, abs=0.02)
    assert (camera.calibrated_size, camera.width, camera.height) == ((480, 360), 320, 240)


def save(frames, suffix="png", orientations=(1,)):
    Path("photos").mkdir()
    for number, frame in enumerate(frames):
        exif = Image.Exif()
        exif[0x0112] = orientations[number % len(orientations)]
        Image.fromarray(frame).save(f"photos/{number}.{suffix}", exif=exif, quality=95)


def assert_the_lens_is_in_the_profile():
    camera = load_profile(Path("robot.toml")).camera
    assert camera.calibrated_size == (480, 360)
    assert camera.focal * 480 == pytest.approx(420, rel=0.01)
    assert (camera.centre_x * 480, camera.centre_y * 360) == pytest.approx((250.5, 174.5), abs=3)


@pytest.mark.parametrize(("suffix", "orientations"), [("jpg", (6,)), ("jpg", (1, 3, 8)), ("png", (3,))])
def test_the_lens_belongs_to_the_pixels_whatever_their_orientation_tag(suffix, orientations):
    save(photographs(), suffix, orientations)
    run("--images", "photos")
    assert_the_lens_is_in_the_profile()


def test_photographs_that_cannot_be_read_unturned_are_refused():
    save([np.rot90(frame) for frame in photographs()])
    with pytest.raises(ValueError, match="upright frames of 360x480"):
        run("--images", "photos")
    Image.fromarray(photographs()[0]).save("photos/8.tif", tiffinfo={0x0112: 3})
    with pytest.raises(ValueError, match=r"8\.tif has an orientation tag"):
        run("--images", "photos")
    assert not Path("robot.toml").exists()


@pytest.mark.parametrize(("codes", "legacy"), [("4X4_50", True), ("4X4_50", False), ("5X5_1000", True)])
def test_a_bought_charuco_board_is_read(codes, legacy):
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{codes}"))
    board = cv2.aruco.CharucoBoard((8, 6), 0.03, 0.021, dictionary)
    board.setLegacyPattern(legacy)
    save(photographs_of(board.generateImage((400, 300)).clip(30, 220)))
    run("--images", "photos", "--charuco", "--board", "7x5", "--square", 31.25)
    assert_the_lens_is_in_the_profile()


@pytest.mark.parametrize(
    ("width", "height", "focal", "whole"),
    [
        # Version 2: 3.04 mm over pixels of 1.12 microns is 2714, and it bins them by two in small modes.
        (1920, 1080, 2714, False),
        (640, 480, 1357, False),
        (320, 240, 678, False),
        (640, 480, 530, True),
        (1640, 1232, 1357, True),
        # Version 3, standard and wide. Frames of 4:3 leave out the sensor's sides.
        (1536, 864, 1693, False),
        (1536, 864, 982, False),
        (1920, 1080, 1411, True),
        (640, 480, 627, True),
        # Other lenses.
        (2028, 1520, 5161, True),
        (1280, 960, 400, True),
    ],
)
def test_a_pi_camera_takes_no_lens_from_a_cropped_mode(width, height, focal, whole):
    write_lens(Path("pi.yaml"), Lens(width, height, focal, focal, width / 2, height / 2, (0.0,) * 5))
    Path("robot.toml").write_text('camera.source = "picamera2"')
    with nullcontext() if whole else pytest.raises(ValueError, match="mode that crops"):
        run("--from", "pi.yaml")
    assert (load_profile(Path("robot.toml")).camera.calibrated_size is not None) == whole
    assert "Updated usb.toml" in run("--from", "pi.yaml", "--robot", "usb.toml")


def test_poor_views_are_refused_with_advice():
    with pytest.raises(PoorFit, match="gave 1 distinct views"):
        fit_camera(Profile(), photographs()[:1] * 8, Board())
    with pytest.raises(PoorFit, match="tilt"):
        fit_camera(Profile(), photographs(tilt=0), Board())
    with pytest.raises(ValueError, match="differ in size"):
        fit_camera(Profile(), [photographs()[0], photographs()[1][:300]], Board())


def test_a_bent_board_is_refused():
    rows, columns = np.indices((360, 480), np.float32)
    bent = [cv2.remap(frame, columns + 2 * np.sin(rows / 20), rows, 1) for frame in photographs()]
    with pytest.raises(PoorFit, match="something flat"):
        fit_camera(Profile(), bent, Board())


def test_live_it_passes_over_repeats_and_replaces_an_old_calibration(monkeypatch):
    feed = iter([frame for frame in photographs() for _ in range(2)])
    capture = SimpleNamespace(
        isOpened=lambda: True, get=abs, set=max, read=lambda: (True, next(feed)), release=list
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    monkeypatch.setattr(command, "VIEW_INTERVAL", 0)
    monkeypatch.setattr(command, "LIVE_VIEWS", 7)
    Path("robot.toml").write_text("# mine\n[camera]\ncalibrated_size = [1280, 720]\n")
    assert "View 7 of 7" in run()
    assert load_profile(Path("robot.toml")).camera.focal * 480 == pytest.approx(420, rel=0.005)
    assert "# mine" in Path("robot.toml").read_text()


def test_the_public_chessboard(public):
    run("--images", public / "chessboard", "--board", "9x6", "--square", 25, "--out", "camera.yaml")
    fx, _, cx, _, fy, cy, *_ = yaml.safe_load(Path("camera.yaml").read_text())["camera_matrix"]["data"]
    assert (fx, fy) == pytest.approx((535.9, 535.9), rel=0.01)
    assert np.hypot(cx - 342.3, cy - 235.6) < 3
    assert load_profile(Path("robot.toml")).camera.focal * 640 == pytest.approx(fx, abs=0.1)


@pytest.mark.parametrize(
    ("name", "view_deg", "height"),
    [
        ("camera_info/camerav1_1280x720.yaml", 53.6, 180),
        ("camera_info/camerav2_1280x960.yaml", 65.3, 240),
        ("chessboard/left_intrinsics.yml", 61.7, 240),
    ],
)
def test_public_files_are_read(public, name, view_deg, height):
    Path("robot.toml").write_text('camera.source = "picamera2"')
    run("--from", public / name)
    camera = load_profile(Path("robot.toml")).camera
    assert (camera.view_deg, camera.height) == (pytest.approx(view_deg, abs=0.06), height)


def test_the_public_file_with_another_modes_matrix_is_refused(public):
    with pytest.raises(ValueError, match=r"implausible: its centre \(642, 474\)"):
        run("--from", public / "camera_info/camerav2_1640x1232.yaml")
    assert not list(Path().iterdir())


def test_a_written_file_reads_back_and_has_the_keys_of_ros():
    write_lens(path := Path("camera.yaml"), LENS)
    assert read_lens(path) == LENS
    info = yaml.safe_load(path.read_text())
    assert info["projection_matrix"] == {
        "rows": 3,
        "cols": 4,
        "data": [500, 0, 322, 0, 0, 501, 236, 0, 0, 0, 1, 0],
    }
    assert info["rectification_matrix"]["data"] == [1, 0, 0, 0, 1, 0, 0, 0, 1]


def test_what_the_installed_opencv_writes_is_read():
    storage = cv2.FileStorage("lens.yml", cv2.FILE_STORAGE_WRITE)
    values = {"image_width": 480, "image_height": 360, "camera_matrix": MATRIX}
    for key, value in (values | {"distortion_coefficients": DISTORTION[None]}).items():
        storage.write(key, value)
    storage.release()
    assert read_lens(Path("lens.yml")) == Lens(480, 360, 420, 420, 250, 174, tuple(DISTORTION))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plumb_bob", "equidistant", "only plumb_bob"),
        ("image_width", "width", "has no 'image_width'"),
        ("500.0", "nan", "finite"),
        ("500.0", "0", "horizontal view"),
        ("501.0", "700", "not square"),
        ("-0.1", "-2", "folds back"),
        ("640", "0", "sides must be"),
        (":", "", "is not a ROS"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(old, new, message):
    write_lens(path := Path("camera.yaml"), LENS)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=rf"camera\.yaml.*{message}"):
        read_lens(path)
