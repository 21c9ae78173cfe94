"""Learning curves."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.model.files import write_atomically

MAX_POINTS = 1000


def draw_curve(runs: Mapping[str, Sequence[NDArray[np.float64]]], title: str, path: Path) -> None:
    """For each label, the moving success rate of its seeds' histories: their mean and standard deviation."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.add_subplot()
    longest = max(len(history) for histories in runs.values() for history in histories)
    window = min(max(10, longest // 10), 2000)
    for label, histories in runs.items():
        count = min(len(history) for history in histories)
        totals = np.cumsum([np.append(0, history[:count, 2]) for history in histories], axis=1)
        ends = np.unique(np.linspace(min(max(window // 4, 1), count), count, MAX_POINTS).astype(int))
        ends = ends[ends > 0]
        starts = np.maximum(ends - window, 0)
        rates = (totals[:, ends] - totals[:, starts]) / (ends - starts)
        mean, spread = rates.mean(axis=0), rates.std(axis=0)
        minutes = np.mean([history[:count, 3].sum() for history in histories]) / 60
        robot_time = f"{minutes / 60:.1f} h" if minutes > 120 else f"{minutes:.0f} min"
        seeds = f"{len(histories)} seeds, " if len(histories) > 1 else ""
        axes.plot(
            ends, mean, marker="o" if count < 10 else "", label=f"{label} ({seeds}{robot_time} of robot time)"
        )
        axes.fill_between(ends, mean - spread, np.minimum(mean + spread, 1), alpha=0.2, linewidth=0)
    axes.set(
        xlabel="Episode", ylabel=f"Success over the last {window} episodes", xlim=(0, None), ylim=(0, 1.02)
    )
    axes.set_title(title, parse_math=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())
