"""Learning curves for pursuit, over the paper's figures."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from tlrl_embedded.experiments.reproduce.pursuit_scores import Scores, by_seed
from tlrl_embedded.learning.history import History
from tlrl_embedded.runs.curve import new_figure, save_figure

BLOCKS, FIRST_BLOCK = 28, 20


def draw_curves(runs: Mapping[str, Sequence[History]], paper: Scores, path: Path) -> None:
    """Each point is the seeds' mean ± one standard deviation, over the trials since the point before."""
    from matplotlib.ticker import LogFormatter, PercentFormatter, StrMethodFormatter

    seeds = next(iter(runs.values()))
    trials = len(seeds[0])
    ends = np.unique(np.geomspace(1, max(trials / FIRST_BLOCK, 1), BLOCKS).round() * FIRST_BLOCK)
    ends = np.array([*ends[:-1], trials], dtype=int)
    figure = new_figure(10, 4.6)
    panels = safe, steps = figure.subplots(1, 2, sharex=True)
    for number, (method, histories) in enumerate(runs.items()):
        colour = f"C{number}"
        blocks = np.array([by_seed(histories, (before + 1, last)) for before, last in pairwise([0, *ends])])
        for measure, axes in enumerate(panels):
            mean, spread = blocks[:, measure].mean(axis=1), blocks[:, measure].std(axis=1)
            axes.plot(ends, mean, colour, marker="o" if len(ends) < 10 else "", label=method)
            band = np.clip(
                [mean - spread, mean + spread], blocks[:, measure].min(1), blocks[:, measure].max(1)
            )
            axes.fill_between(ends, *band, color=colour, alpha=0.15, linewidth=0)
            for (first, last), published in paper.get(method, {}).items():
                axes.hlines(published[measure], max(first, ends[0]), last, colour, "dashed", linewidth=1.2)
    if paper:
        safe.plot([], [], "--", color="0.3", linewidth=1.2, label="the paper's mean over a span")
    safe.set(ylabel="Safe captures", ylim=(min(safe.get_ylim()[0], 40), 101), xscale="log")
    safe.yaxis.set_major_formatter(PercentFormatter(decimals=0))
    steps.set(ylabel="Steps in a trial", yscale="log")
    for axis in safe.xaxis, steps.yaxis:
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axis.set_minor_formatter(LogFormatter())
    for axes in panels:
        axes.set_xlabel("Trial")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.suptitle("pursuit" + f", mean of {len(seeds)} seeds" * (len(seeds) > 1))
    figure.legend(*safe.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    save_figure(figure, path)
