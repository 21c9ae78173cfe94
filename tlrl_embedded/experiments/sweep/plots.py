"""A sweep's pictures: the ranking with its spread, and the best combinations' learning curves."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from tlrl_embedded.experiments.sweep import MEASURES
from tlrl_embedded.experiments.sweep.folder import SweepFolder
from tlrl_embedded.experiments.sweep.grid import label
from tlrl_embedded.experiments.sweep.ranking import RankedCombination, histories_of
from tlrl_embedded.experiments.sweep.tables import SHOWN
from tlrl_embedded.runs.curve import draw_curve, new_figure, save_figure

CURVES = 4
LABEL_WIDTH = 48


def draw_ranking(standings: Sequence[RankedCombination], measure: str, path: Path) -> None:
    shown, config = standings[:SHOWN], standings[0].combination.config
    labels = [_caption(standing) for standing in shown]
    lines = 1 + max(text.count("\n") for text in labels)
    figure = new_figure(8, 1.6 + len(shown) * (0.14 + 0.17 * lines))
    axes, rows = figure.add_subplot(), range(len(shown))
    scores = [(score, row) for row in rows for score in shown[row].scores[measure]]
    axes.plot(*zip(*scores, strict=True), "|", color="0.45", markersize=11, alpha=0.7, label="one seed")
    axes.errorbar(
        [standing.mean(measure) for standing in shown],
        rows,
        xerr=[standing.deviation(measure) or 0 for standing in shown],
        fmt="o",
        label="mean and standard deviation",
    )
    axes.set_yticks(rows, labels)
    axes.set(xlabel=MEASURES[measure].capitalize(), ylim=(len(shown) - 0.5, -0.5))
    best = f": the best {SHOWN} of {len(standings):,}" if len(standings) > SHOWN else ""
    figure.suptitle(f"{config.task}, {config.episodes:,} episodes{best}", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    save_figure(figure, path)


def draw_best(standings: Sequence[RankedCombination], folder: SweepFolder) -> None:
    runs = {f"{_caption(best)}\n": histories_of(best.combination, folder) for best in standings[:CURVES]}
    draw_curve(runs, standings[0].combination.config.task, folder.curves)


def _caption(standing: RankedCombination) -> str:
    """Matplotlib would read the text between two dollars as mathematics."""
    text = textwrap.fill(label(standing.combination.values), LABEL_WIDTH, max_lines=4, placeholder="...")
    return text.replace("$", r"\$")
