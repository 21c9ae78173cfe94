"""How far back eligibility traces reach, and the check on saved ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.learning.layout import Layout

FAINTEST = 0.001
MAX_AGE = 1000
MAX_TRACES = 2**22


def fading(decay: float, layout: Layout) -> NDArray[np.float64]:
    """The share of an error that goes to a move of each age, up to the first age that gets none."""
    shares = [1.0]
    while len(shares) < MAX_AGE and shares[-1] * decay >= FAINTEST:
        shares.append(shares[-1] * decay)
    if (count := len(shares) * len(layout.meshes)) > MAX_TRACES:
        raise ValueError(
            f"it would keep {count:,} traces, and the limit is {MAX_TRACES:,}: "
            "lower trace_decay, or use fewer tilings"
        )
    return np.array([*shares, 0.0])


def checked_traces(traces: NDArray[Any], layout: Layout) -> NDArray[np.int32]:
    """The kernel indexes with them unchecked."""
    if traces.dtype == np.int32 and traces.ndim == 2 and len(traces) == len(layout.meshes):
        edges = np.array([[mesh.origin] for mesh in layout.meshes] + [[layout.size]])
        if ((traces == -1) | ((edges[:-1] <= traces) & (traces < edges[1:]))).all():
            return traces
    raise ValueError("its traces do not fit its layers")
