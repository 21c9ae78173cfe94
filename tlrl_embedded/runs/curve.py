"""Draws learning curves with no screen. Matplotlib is slow to import, so that waits until it is needed."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tlrl_embedded.learning.history import History, recent_window
from tlrl_embedded.model.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def save_figure(figure: "Figure", path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())


MAX_POINTS = 1000


def draw_curve(
    runs: Mapping[str, Sequence[History]],
    title: str,
    path: Path,
    references: Mapping[str, float] | None = None,
) -> None:
    """For each label, the moving success rate of its seeds' histories: their mean and standard deviation.

    `references` are success rates to draw as level lines.
    """
    from matplotlib.ticker import PercentFormatter

    figure = new_figure(7, 4.4)
    axes = figure.add_subplot()
    longest = max(len(history) for histories in runs.values() for history in histories)
    window = recent_window(longest)
    highest = 0.0
    for label, histories in runs.items():
        count = min(len(history) for history in histories)
        ends = np.unique(np.linspace(min(max(window // 4, 1), count), count, MAX_POINTS).astype(int))
        ends = ends[ends > 0]
        starts = np.maximum(ends - window, 0)
        totals = (np.append(0, history["success"][:count]).cumsum() for history in histories)
        rates = np.array([total[ends] - total[starts] for total in totals]) / (ends - starts)
        mean, spread = rates.mean(axis=0), rates.std(axis=0)
        highest = max(highest, (mean + spread).max(initial=0))
        seconds = float(np.mean([history["seconds"][:count].sum() for history in histories]))
        axes.plot(
            ends, mean, marker="o" if count < 10 else "", label=_caption(label, len(histories), seconds)
        )
        axes.fill_between(ends, mean - spread, np.minimum(mean + spread, 1), alpha=0.2, linewidth=0)
    for (label, rate), dashes in zip((references or {}).items(), cycle(["--", "-.", ":"])):
        highest = max(highest, rate)
        axes.axhline(rate, color="0.3", linestyle=dashes, linewidth=1, label=label)
    top = 0.5 if highest < 0.5 else 1.02
    axes.set(
        xlabel="Episode", ylabel=f"Success over the last {window:,} episodes", xlim=(0, None), ylim=(0, top)
    )
    axes.set_title(title, parse_math=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False, fontsize="small")
    save_figure(figure, path)


def _caption(label: str, seeds: int, seconds: float) -> str:
    notes = [f"{seeds} seeds"] if seeds > 1 else []
    if seconds:
        notes.append(f"{seconds / 3600:.1f} h" if seconds > 7200 else f"{seconds / 60:.0f} min")
        notes[-1] += " of robot time"
    return f"{label} ({', '.join(notes)})" if notes else label
