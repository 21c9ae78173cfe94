"""The file without which the service does not start at boot."""

import threading
from pathlib import Path

from tlrl_embedded.model.files import sync_folder


class BootPermit:
    """Only a person makes it, and every stop but a power cut takes it away."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "keep-going"
        self._suspended = False
        self._lock = threading.Lock()

    def pause(self, stopped: bool) -> None:
        """A person who has stopped the robot may switch it off next, so it is away until they resume."""
        with self._lock:
            if stopped:
                self._suspended |= self._remove()
            elif self._suspended:
                self._suspended = False
                self.path.touch()
                sync_folder(self.path.parent)

    def withdraw(self) -> None:
        with self._lock:
            self._suspended = False
            self._remove()

    def _remove(self) -> bool:
        try:
            self.path.unlink()
        except FileNotFoundError:
            return False
        sync_folder(self.path.parent)
        return True
