"""The table of success rates."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.runs.time_to_90 import time_to_90

Table = list[list[str]]
"""The headings, and then a row for each policy."""


def tabulate(
    runs: Mapping[str, Sequence[NDArray[np.float32]]],
    spans: Sequence[tuple[int, int]],
    references: Mapping[str, float],
) -> Table:
    """Spans that end after the run are left out. A task that takes robot time gets its time to 90%."""
    example = next(iter(runs.values()))[0]
    episodes, timed = len(example), bool(example[:, 3].any())
    closing = [(episodes - max(episodes // 10, 1) + 1, episodes), (1, episodes)]
    spans = [span for span in spans if span[1] <= episodes and span not in closing] + closing
    table = [["method", *(f"{first}-{last}" for first, last in spans), *["minutes to 90%"] * timed]]
    for method, histories in runs.items():
        success = np.mean([history[:, 2] for history in histories], axis=0, dtype=float)
        table.append([method, *(f"{success[first - 1 : last].mean():.3f}" for first, last in spans)])
        if timed:
            seconds = time_to_90(histories)
            table[-1].append("not reached" if seconds is None else f"{seconds / 60:.1f}")
    for name, rate in references.items():
        table.append([name, *[""] * (len(spans) - 1), f"{rate:.3f}", *[""] * timed])
    return table


def aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)
    return "\n".join(line.rstrip() for line in lines)
