"""A Raspberry Pi's ribbon-cable camera, through picamera2."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from cv2.typing import MatLike

from tlrl_embedded.model.camera_profile import Camera

READ_TIMEOUT = 5.0
SETTLING_FRAMES = 45
MICROSECONDS = 1_000_000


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
            held = {
                "exposure": chosen["ExposureTime"] / MICROSECONDS,
                "gain": round(chosen["AnalogueGain"], 3),
                "colour_gains": tuple(round(gain, 3) for gain in chosen["ColourGains"]),
            }
            # Started as a run will start it, so that the frames that follow are a run's frames.
            self._device.stop()
            self._start(**held)
        return held

    def close(self) -> None:
        # A read that timed out is still queued, and closing would wait behind it.
        self._device.cancel_all_and_flush()
        self._device.close()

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
