import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.vision.sources import frames


def test_an_image_is_one_bgr_frame(tmp_path):
    path = str(tmp_path / "grey.png")
    cv2.imwrite(path, np.full((30, 40), 77, np.uint8))
    [(name, frame)] = frames(path, Camera())
    assert name == path
    assert np.array_equal(frame, np.full((30, 40, 3), 77))


def test_a_photograph_is_turned_by_its_tag_only_while_no_lens_is_calibrated(tmp_path):
    exif, path = Image.Exif(), str(tmp_path / "phone.jpg")
    exif[0x0112] = 6
    Image.new("RGB", (64, 48)).save(path, exif=exif)
    assert next(frames(path, Camera()))[1].shape == (64, 48, 3)
    assert next(frames(path, Camera(calibrated_size=(640, 480))))[1].shape == (48, 64, 3)


def test_so_is_a_video(tmp_path):
    path = tmp_path / "phone.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (64, 48))
    writer.write(np.zeros((48, 64, 3), np.uint8))
    writer.release()
    # The track's matrix follows the film's own.
    level, turned = (struct.pack(">5i", *row) for row in [(65536, 0, 0, 0, 65536), (0, 65536, 0, -65536, 0)])
    path.write_bytes(turned.join(path.read_bytes().rsplit(level, 1)))
    assert next(frames(str(path), Camera()))[1].shape == (64, 48, 3)
    assert next(frames(str(path), Camera(), as_stored=True))[1].shape == (48, 64, 3)


def test_a_video_gives_every_frame_in_order(video):
    names, images = zip(*frames(video, Camera()), strict=True)
    assert names == tuple(f"{video}#{number}" for number in range(10))
    starts = [np.argmax(image[135, :, 0] < 75) for image in images]
    assert starts == pytest.approx(range(76, 176, 10), abs=1)


@pytest.mark.parametrize(
    ("name", "content"),
    [("empty.mp4", b""), ("text.avi", b"words"), ("text.jpg", b"words"), ("cut.bmp", b"BM" + bytes(20))],
)
def test_an_undecodable_file_is_named_and_opencv_stays_quiet(tmp_path, capfd, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"cannot decode.*{name}"):
        list(frames(str(tmp_path / name), Camera()))
    assert capfd.readouterr() == ("", "")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        list(frames(str(tmp_path / "absent.png"), Camera()))


@pytest.mark.parametrize("source", [97, "97", "/dev/video97"])
def test_a_missing_camera_is_named(source, capfd):
    with pytest.raises(OSError, match=r"cannot open camera .*97"):
        list(frames(source, Camera()))
    assert capfd.readouterr() == ("", "")


def test_a_video_of_another_shape_than_the_calibration_is_refused(video):
    assert len(list(frames(video, Camera(calibrated_size=(1640, 1232))))) == 10
    with pytest.raises(ValueError, match="is 320x240, but the camera was calibrated at 1280x720"):
        list(frames(video, Camera(calibrated_size=(1280, 720))))
