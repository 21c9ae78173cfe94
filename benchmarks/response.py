"""From a frame to the command's bytes with efficient learning on, as `tlrl bench` measures it.

Beside it, in a second run on the same frames, is the textbook OpenCV pipeline's vision alone.
"""

import sys
import time
from unittest.mock import patch

from vision_speed import pin_memory_and_threads, textbook

from tlrl_embedded.control.latency import Histogram
from tlrl_embedded.doctor.speed import measure_speed
from tlrl_embedded.tasks.profile_file import FullProfile
from tlrl_embedded.vision.detector import Detector

SECONDS = 0.5 if "--short" in sys.argv else 10


def textbook_times(profile: FullProfile) -> Histogram:
    times = Histogram()

    class AfterTheTextbook(Detector):
        def detect(self, frame, exposed):
            started = time.perf_counter()
            textbook(frame)
            times.add(time.perf_counter() - started)
            return super().detect(frame, exposed)

    with patch(f"{Detector.__module__}.Detector", AfterTheTextbook):
        measure_speed(profile, SECONDS)
    assert times.percentile(50), "the textbook pipeline saw no frame"
    return times


pin_memory_and_threads()
for width, height in (320, 240), (1024, 768):
    profile = FullProfile().updated({"camera.width": width, "camera.height": height}, "the benchmark")
    ours, theirs = measure_speed(profile, SECONDS)["latency_ms"]["respond"], textbook_times(profile)
    p50, p99 = (1000 * theirs.percentile(percent) for percent in (50, 99))
    print(
        f"{width}x{height}: frame to command p50 {ours['p50']:.3f}, p99 {ours['p99']:.3f} ms; "
        f"the textbook's vision alone p50 {p50:.3f}, p99 {p99:.3f} ms ({p99 / ours['p99']:.1f}x)"
    )
