"""One simulated world for a whole run, in which nothing is put back in place."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from tlrl_embedded.runs.backends.base import Backend, Rig


class ContinuousBackend(Backend):
    """Keeps the first rig of a backend whose clock is virtual, and whose rigs need no closing."""

    def __init__(self, backend: Backend) -> None:
        self.firmware = backend.firmware
        self._backend = backend
        self._rig: Rig | None = None

    def rig(self, random: np.random.Generator) -> AbstractContextManager[Rig]:
        if self._rig is None:
            with self._backend.rig(random) as first:
                self._rig = first
        return nullcontext(self._rig)

    def health(self) -> dict[str, Any]:
        return self._backend.health()
