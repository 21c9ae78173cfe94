"""A Raspberry Pi's ribbon-cable camera, through picamera2."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cv2.typing import MatLike

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.vision.flicker import COMPARED_FRAMES, MAX_OVEREXPOSURE, banding, steady_exposures

READ_TIMEOUT = 5.0
SETTLING_FRAMES = 45
MICROSECONDS = 1_000_000
MAX_GAIN = 8.0
"""To shorten an exposure, the gain is raised this far. More would be too noisy."""
VISIBLE_BANDING = 0.01

Size = tuple[int, int]
SENSORS: dict[Size, tuple[float, ...]] = {
    (2592, 1944): (53.5,),  # Camera Module 1
    (3280, 2464): (62.2,),  # Camera Module 2
    (4608, 2592): (66, 102),  # Camera Module 3, and its wide version
    (4056, 3040): (),  # High Quality Camera
    (1456, 1088): (),  # Global Shutter Camera
}
"""The degrees that each sees across its width, if it comes with a lens."""
CROPPED_MODES = {(640, 480), (1280, 720), (1332, 990), (1536, 864), (1920, 1080)}
LENS_TOLERANCE = 0.1
"""Of the focal length. The mildest crop lengthens it by 28%."""
WHOLE_SENSOR_ADVICE = (
    "The Pi camera is run over its whole sensor: run `tlrl-calibrate camera` live, "
    "or on photographs of the sensor's full size, as `rpicam-still` takes by default"
)


class PiCamera:
    def __init__(self, camera: Camera) -> None:
        if camera.colour_temperature is not None:
            raise ValueError(
                "camera.colour_temperature is for a USB camera: "
                "delete it, and run `tlrl-calibrate colours` with this camera"
            )
        try:
            picamera2 = import_module("picamera2")
        except (ImportError, ValueError) as error:  # ValueError: it was built for another NumPy
            raise OSError(
                f"cannot import picamera2 ({error}): run `sudo apt install python3-picamera2`, "
                "make the venv with --system-site-packages, and keep the system's NumPy"
            ) from error
        self._camera = camera
        with _explained():
            self._device = picamera2.Picamera2()
            try:
                self._check_lens()
                self._start(camera.exposure, camera.gain, camera.colour_gains)
            except BaseException:
                self.close()
                raise

    def read(self) -> MatLike:
        with _explained():
            frame: MatLike = self._device.capture_array("main", wait=READ_TIMEOUT)
        return frame

    def lock(self) -> dict[str, Any]:
        """Holds the values that the camera has reached. It must have been opened unlocked."""
        for _ in range(SETTLING_FRAMES):
            self.read()
        with _explained():
            chosen = self._device.capture_metadata(wait=READ_TIMEOUT)
            red, blue = (round(gain, 3) for gain in chosen["ColourGains"])
            exposure, gain = self._steadied(
                chosen["ExposureTime"] / MICROSECONDS, chosen["AnalogueGain"], (red, blue)
            )
            # Started as a run will start it, so that the frames that follow are a run's frames.
            self._device.stop()
            self._start(exposure, gain, (red, blue))
        return {"exposure": exposure, "gain": gain, "colour_gains": (red, blue)}

    def close(self) -> None:
        # A read that timed out is still queued, and closing would wait behind it.
        self._device.cancel_all_and_flush()
        self._device.close()

    def _check_lens(self) -> None:
        """A lens that was measured live has the profile's own frame size, and is right whatever its view."""
        camera, size = self._camera, self._camera.calibrated_size
        if size is None or size == (camera.width, camera.height) or _spans_a_sensor(size):
            return
        zooms = _zooms(size, camera.view_deg, self._device.sensor_resolution)
        if min(zooms, default=1) > 1 + LENS_TOLERANCE:
            raise ValueError(
                f"camera.view_deg = {camera.view_deg:g} is too narrow for this camera, "
                f"so it was measured in a mode that crops. {WHOLE_SENSOR_ADVICE}"
            )

    def _steadied(
        self, exposure: float, gain: float, colour_gains: tuple[float, float]
    ) -> tuple[float, float]:
        """A short exposure that shows no bands, and the gain that makes it as bright as these."""

        def gain_at(seconds: float) -> float:
            return round(max(gain * exposure / seconds, 1), 3)

        def film(seconds: float) -> list[MatLike]:
            self._device.stop()
            self._start(seconds, gain_at(seconds), colour_gains)
            return [self.read() for _ in range(COMPARED_FRAMES)]

        *shorter, longest = (round(seconds, 6) for seconds in steady_exposures(self._camera.rate, film))
        steady = next((seconds for seconds in shorter if gain_at(seconds) <= max(gain, MAX_GAIN)), longest)
        too_bright = steady > MAX_OVEREXPOSURE * gain * exposure
        if too_bright or (exposure < steady and banding(film(exposure) + film(steady)) < VISIBLE_BANDING):
            return exposure, gain_at(exposure)
        return steady, gain_at(steady)

    def _start(
        self, exposure: float | None, gain: float | None, colour_gains: tuple[float, float] | None
    ) -> None:
        camera, device = self._camera, self._device
        controls = {
            "FrameRate": camera.rate,
            "ExposureTime": exposure and round(exposure * MICROSECONDS),
            "AnalogueGain": gain,
            "ColourGains": colour_gains,
        }
        width, height = device.sensor_resolution
        configuration = device.create_video_configuration(
            # What picamera2 calls RGB888 is blue, green, red in memory.
            main={"size": (camera.width, camera.height), "format": "RGB888"},
            # The binned mode spans the sensor. For a small frame, picamera2 would pick one that crops.
            raw={"size": (width // 4 * 2, height // 4 * 2)},
            controls={name: value for name, value in controls.items() if value is not None},
            queue=False,
        )
        device.configure(configuration)
        device.start()


def looks_cropped(size: Size, view_deg: float) -> bool:
    """Whether a lens that was measured on frames of this size saw only a part of a Pi camera's sensor."""
    if _spans_a_sensor(size):
        return False
    zooms = [zoom for sensor in SENSORS for zoom in _zooms(size, view_deg, sensor)]
    if any(abs(zoom - 1) <= LENS_TOLERANCE for zoom in zooms):
        return False
    return size in CROPPED_MODES or min(zooms) > 1


def _spans_a_sensor(size: Size) -> bool:
    return size in SENSORS or (2 * size[0], 2 * size[1]) in SENSORS


def _zooms(size: Size, view_deg: float, sensor: Size) -> list[float]:
    """The focal length over that of each lens that this sensor comes with."""
    # Frames that are squarer than the sensor leave out its sides.
    share = min(size[0] * sensor[1] / (size[1] * sensor[0]), 1)
    return [
        share * math.tan(math.radians(whole) / 2) / math.tan(math.radians(view_deg) / 2)
        for whole in SENSORS.get(sensor, ())
    ]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise OSError("the Pi camera gives no frames: check both ends of its ribbon cable") from error
    except (RuntimeError, IndexError) as error:
        raise OSError(
            f"cannot use the Pi camera ({error}): check that `rpicam-hello --list-cameras` shows it, "
            "and that nothing else uses it"
        ) from error
