"""How much a folder of recordings may take."""

import shutil
from pathlib import Path

MB = 10**6
FRAMES_SHARE = 0.8
RESERVE = 500 * MB
"""Always left free on the disk, for checkpoints. Frames leave twice as much."""


class Budget:
    """Frames stop first, since the far smaller ticks and decisions are enough to replay and to learn."""

    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._limit = folder, megabytes * MB
        self._earlier = sum(path.stat().st_size for path in folder.glob("*.mcap"))
        self.look_at_disk(0)

    def look_at_disk(self, written: int) -> None:
        self._disk = written + shutil.disk_usage(self._folder).free

    def refusal(self, size: int, frames: bool = False) -> str:
        """Why the new recording cannot grow to `size` bytes. Empty if it can."""
        if self._disk - size < RESERVE * (2 if frames else 1):
            return "the disk is nearly full"
        if self._earlier + size > self._limit * (FRAMES_SHARE if frames else 1):
            return (
                f"{self._folder} is {'near' if frames else 'at'} its budget of {self._limit / MB:g} MB; "
                "move recordings away, or raise --record-mb"
            )
        return ""
