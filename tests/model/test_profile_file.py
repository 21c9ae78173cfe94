import re

import pytest

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.profile_file import FullProfile, load_profile


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "robot.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_profile(path)

    return load


def test_keys_left_out_keep_their_defaults(load):
    assert load("") == load_profile(None) == FullProfile()
    profile = load("[wheels]\ntrack = 0.11\n")
    assert (profile.wheels.track, profile.wheels.lag, profile.neck) == (0.11, 0.06, Profile().neck)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_file_from_any_editor_loads(load, mark, newline):
    lines = [b"[board]", "# 45° to the left".encode(), b'port = "COM3"', b""]
    assert load(mark + newline.join(lines)).board.port == "COM3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[wheel]", "unknown key 'wheel' (did you mean 'wheels'?)"),
        ("[wheels]\ntop_sped = 1", "wheels: unknown key 'top_sped' (did you mean 'top_speed'?)"),
        ("[camera]\nRATE = 20", "did you mean 'rate'?"),
        ("[board]\nxyzzy = 1", "choose from port, protocol"),
        ("[wheels]\ntrack = 0", "wheels.track: Input should be greater than 0"),
        ("[wheels]\ntrack = nan", "wheels.track"),
        ("[wheels]\ntrack = inf", "wheels.track"),
        ("[wheels]\ntrack = 'wide'", "wheels.track"),
        ("[wheels]\nslip = 1", "wheels.slip"),
        ("wheels = 3", "wheels"),
        ("[camera]\nwidth = 100.5", "camera.width"),
        ("[camera]\nwidth = 1000000", "camera.width"),
        ("[ir]\nangles_deg = [0, 200]", "ir.angles_deg.1"),
        ("[ir]\nangles_deg = [0, 1, 2, 3, 4, 5, 6, 7]", "at most 7"),
        ("[ir]\ngain = 100", "saturate"),
        ("[safety]\nstop_distance = 0.3", "less than ir.reach"),
        ("[camera]\nrate = 5", "two frames"),
        ("[neck]\nus_per_deg = 0", "us_per_deg"),
        ("[neck]\nus_per_deg = -20", "400-2600"),
        ("[body]\nradius = 0.2", "arena.size"),
        ("[arena]\ncage_depth = 0.5", "cage must fit"),
        ("[wheels", "not TOML"),
        ("[wheels]".encode("utf-16"), "UTF-8"),
        ("wheels.track = 90", "lengths are in metres"),
        ("wheels.track = true", "track cannot be true or false"),
        ("camera.source = ''", "camera.source"),
        pytest.param("#" * (2**20 + 1), "too large", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(load, text, message):
    with pytest.raises(ValueError, match=f"robot.toml.*{re.escape(message)}"):
        load(text)


def test_every_bad_value_is_reported_at_once(load):
    with pytest.raises(ValueError, match=r"wheels\.lag.*camera\.rate"):
        load("[wheels]\nlag = -1\n[camera]\nrate = 0")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load_profile(tmp_path / "absent.toml")


def test_a_video_is_relative_to_the_file_but_an_index_or_a_device_is_not(load, tmp_path):
    assert load("camera.source = 'walk.avi'").camera.source == str(tmp_path / "walk.avi")
    assert load("camera.source = '/dev/video2'").camera.source == "/dev/video2"
    assert load("camera.source = 2").camera.source == 2


def test_a_dotted_change_is_checked_like_a_file():
    assert Profile().updated({"camera.view_deg": 90}, "--set").camera.focal == pytest.approx(0.5)
    with pytest.raises(ValueError, match=r"--set.*did you mean 'camera'"):
        Profile().updated({"camra.rate": 20}, "--set")
    with pytest.raises(ValueError, match="rate is a single value"):
        Profile().updated({"camera.rate.x": 20}, "--set")
