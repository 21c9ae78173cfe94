"""A USB camera, through OpenCV's V4L2 backend, which passes control values to the driver unscaled."""

import math
from typing import Any

import cv2
from cv2.typing import MatLike

from tlrl_embedded.model.camera_profile import Camera
from tlrl_embedded.vision.flicker import COMPARED_FRAMES, FLICKER_HZ, MAX_OVEREXPOSURE, steady_exposures

MANUAL_EXPOSURE, AUTO_EXPOSURE = 1, 3
MIN_BRIGHTNESS = 0.8
"""Of what the camera chose. A slightly dark picture is better than a smeared one."""
EXPOSURE_STEPS = 10_000
"""In a second."""
SETTLING_FRAMES, QUEUED_FRAMES = 45, 6
RATE_SLACK = 0.95
"""A camera may give 29.97 frames a second for 30."""


class UsbCamera:
    def __init__(self, source: int | str, camera: Camera) -> None:
        device = int(source) if str(source).isdecimal() else source
        if isinstance(device, int) and not 0 <= device < 100:
            # OpenCV reads the hundreds as the choice of a backend, and -1 as any camera.
            raise ValueError(f"a camera's index must be 0 to 99, not {device}")
        self._source, self._camera = source, camera
        self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise OSError(
                f"cannot open camera {source}: check that it is plugged in and you are in the video group"
            )
        try:
            self._configure()
        except BaseException:
            self.close()
            raise

    def read(self) -> MatLike:
        """OpenCV gives up on a silent camera after 10 seconds."""
        ok, frame = self._capture.read()
        if not ok:
            raise OSError(
                f"camera {self._source} gives no frames: check its cable, and that nothing else uses it. "
                'A Pi\'s ribbon-cable camera needs camera.source = "picamera2"'
            )
        mode, size = self._camera.calibrated_size, (self._camera.width, self._camera.height)
        if mode is None:
            return frame
        if frame.shape[1::-1] != mode:
            raise ValueError(
                f"camera {self._source} gives {frame.shape[1]}x{frame.shape[0]}, not the {mode[0]}x{mode[1]} "
                "at which it was calibrated: run `tlrl-calibrate camera` again"
            )
        return frame if mode == size else cv2.resize(frame, size, interpolation=cv2.INTER_AREA)

    def lock(self) -> dict[str, Any]:
        """Holds whichever of exposure and white balance the camera lets one set."""
        capture = self._capture
        self._adapt()
        brightness = self._brightness_after(SETTLING_FRAMES)
        held: dict[str, Any] = {}
        kelvins = round(capture.get(cv2.CAP_PROP_WB_TEMPERATURE))
        if kelvins >= 1000 and self._hold_white_balance(kelvins):
            held["colour_temperature"] = kelvins
        if self._hold_exposure(max(capture.get(cv2.CAP_PROP_EXPOSURE), 1)):
            self._match(brightness)
            held["exposure"] = round(capture.get(cv2.CAP_PROP_EXPOSURE)) / EXPOSURE_STEPS
            gain = capture.get(cv2.CAP_PROP_GAIN)
            if gain >= 0 and capture.set(cv2.CAP_PROP_GAIN, gain):
                held["gain"] = gain
        return held

    def close(self) -> None:
        self._capture.release()

    def _configure(self) -> None:
        camera, capture = self._camera, self._capture
        # Decoding a JPEG costs more than finding the markers, but USB 2 is too slow for large raw frames.
        if any(shortfall := self._ask_for("YUYV")) and self._ask_for("MJPG") >= shortfall:
            self._ask_for("YUYV")
        self._adapt()
        accepted = {
            "exposure": camera.exposure is None or self._hold_exposure(camera.exposure * EXPOSURE_STEPS),
            "gain": camera.gain is None or capture.set(cv2.CAP_PROP_GAIN, camera.gain),
            "colour_temperature": camera.colour_temperature is None
            or self._hold_white_balance(camera.colour_temperature),
            "colour_gains": camera.colour_gains is None,
        }
        if refused := [f"camera.{key}" for key, ok in accepted.items() if not ok]:
            raise ValueError(
                f"camera {self._source} does not accept {', '.join(refused)}: "
                "delete that from the profile, and run `tlrl-calibrate colours` with this camera"
            )

    def _ask_for(self, pixel_format: str) -> tuple[bool, float]:
        """The driver picks its nearest mode. Returns whether the size is wrong, and the rate's shortfall."""
        camera, capture = self._camera, self._capture
        width, height = camera.calibrated_size or (camera.width, camera.height)
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*pixel_format))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        capture.set(cv2.CAP_PROP_FPS, camera.rate)
        size = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        return size != (width, height), max(RATE_SLACK * camera.rate - capture.get(cv2.CAP_PROP_FPS), 0)

    def _adapt(self) -> None:
        """A camera keeps the last program's lock until it is unplugged."""
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, AUTO_EXPOSURE)
        self._capture.set(cv2.CAP_PROP_AUTO_WB, 1)

    def _hold_exposure(self, steps: float) -> bool:
        set_to = self._capture.set
        manual = set_to(cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE)
        return manual and set_to(cv2.CAP_PROP_EXPOSURE, round(steps))

    def _hold_white_balance(self, kelvins: int) -> bool:
        set_to = self._capture.set
        return set_to(cv2.CAP_PROP_AUTO_WB, 0) and set_to(cv2.CAP_PROP_WB_TEMPERATURE, kelvins)

    def _match(self, brightness: float) -> None:
        """Sets the shortest exposure that is free of flicker, at which some gain gives this brightness."""
        exposure, gain = self._exposure_for(brightness), self._capture.get(cv2.CAP_PROP_GAIN)
        # Bands cannot be measured in a dark picture.
        self._hold_exposure(EXPOSURE_STEPS / min(FLICKER_HZ))
        self._trim_gain(brightness)
        for steady in steady_exposures(self._camera.rate, self._film):
            self._hold_exposure(steady * EXPOSURE_STEPS)
            if (level := self._trim_gain(brightness)) >= MIN_BRIGHTNESS * brightness:
                break
        if level > MAX_OVEREXPOSURE * brightness:
            self._hold_exposure(exposure * EXPOSURE_STEPS)
            self._capture.set(cv2.CAP_PROP_GAIN, gain)

    def _exposure_for(self, brightness: float) -> float:
        """In seconds. It is searched for, because many cameras do not report the one that they chose."""
        short, long = 1.0, EXPOSURE_STEPS / self._camera.rate
        for _ in range(7):
            steps = math.sqrt(short * long)
            self._hold_exposure(steps)
            short, long = (
                (steps, long) if self._brightness_after(QUEUED_FRAMES) < brightness else (short, steps)
            )
        return steps / EXPOSURE_STEPS

    def _trim_gain(self, brightness: float) -> float:
        """Returns the brightness that it reached. Each camera has its own scale of gain, or none."""
        capture, level = self._capture, self._brightness_after(QUEUED_FRAMES)
        gain = capture.get(cv2.CAP_PROP_GAIN)
        step = max(gain, 32) // 2
        while step and not math.isclose(level, brightness, rel_tol=0.05):
            if not capture.set(cv2.CAP_PROP_GAIN, max(gain + math.copysign(step, brightness - level), 0)):
                break
            trial = self._brightness_after(QUEUED_FRAMES)
            if abs(trial - brightness) < abs(level - brightness) - 1:
                gain, level = capture.get(cv2.CAP_PROP_GAIN), trial
            else:
                step //= 2
        capture.set(cv2.CAP_PROP_GAIN, gain)
        return level

    def _film(self, exposure: float) -> list[MatLike]:
        self._hold_exposure(exposure * EXPOSURE_STEPS)
        return [self.read() for _ in range(QUEUED_FRAMES + COMPARED_FRAMES)][QUEUED_FRAMES:]

    def _brightness_after(self, frames: int) -> float:
        for _ in range(frames):
            self.read()
        return float(self.read().mean())
