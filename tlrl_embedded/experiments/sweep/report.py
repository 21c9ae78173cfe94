"""Reports a sweep's ranking: as a table for the terminal, as CSV files and as plots."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tlrl_embedded.experiments.sweep import MEASURES
from tlrl_embedded.experiments.sweep.folder import SweepFolder
from tlrl_embedded.experiments.sweep.grid import label, spelt
from tlrl_embedded.experiments.sweep.ranking import RankedCombination, histories_of
from tlrl_embedded.experiments.sweep.run import Job
from tlrl_embedded.experiments.tables import aligned, write_csv
from tlrl_embedded.runs.curve import draw_curve, new_figure, save_figure

SHOWN = 20
CURVES = 4
LABEL_WIDTH = 48


def for_terminal(ranking: Sequence[RankedCombination]) -> str:
    first = ranking[0].combination
    timed = first.config.robot is not None
    table = [["rank", *first.values, *MEASURES, *["minutes to 90%"] * timed]]
    for place, entry in enumerate(ranking[:SHOWN], 1):
        scores = [_with_spread(entry, measure) for measure in MEASURES]
        table.append([str(place), *_values(entry), *scores, *[_minutes(entry) or "not reached"] * timed])
    rest = f"\n... and {len(ranking) - SHOWN:,} more" if len(ranking) > SHOWN else ""
    return aligned(table) + rest


def write_ranking(ranking: Sequence[RankedCombination], path: Path) -> None:
    headings = [name for measure in MEASURES for name in (measure, f"{measure}_sd")]
    rows: list[list[Any]] = [["rank", *ranking[0].combination.values, *headings, "minutes_to_90"]]
    for place, entry in enumerate(ranking, 1):
        scores = [score for m in MEASURES for score in (entry.mean(m), entry.deviation(m))]
        rows.append([place, *_values(entry), *map(_number, scores), _minutes(entry)])
    write_csv(rows, path)


def write_runs(ranking: Sequence[RankedCombination], path: Path) -> None:
    rows: list[list[Any]] = [["rank", *ranking[0].combination.values, "seed", *MEASURES, "result"]]
    for place, entry in enumerate(ranking, 1):
        combination, values = entry.combination, _values(entry)
        for seed, *scores in zip(combination.config.seed_range, *entry.scores.values(), strict=True):
            rows.append([place, *values, seed, *map(_number, scores), Job(combination, seed).name])
    write_csv(rows, path)


def _values(entry: RankedCombination) -> list[str]:
    return [spelt(value) for value in entry.combination.values.values()]


def _with_spread(entry: RankedCombination, measure: str) -> str:
    deviation = entry.deviation(measure)
    return f"{entry.mean(measure):.3f}" + ("" if deviation is None else f" ± {deviation:.3f}")


def _minutes(entry: RankedCombination) -> str:
    return f"{entry.seconds_to_90 / 60:.1f}" if entry.seconds_to_90 else ""


def _number(score: float | None) -> str:
    return "" if score is None else f"{score:.6g}"


def draw_ranking(ranking: Sequence[RankedCombination], measure: str, path: Path) -> None:
    shown, config = ranking[:SHOWN], ranking[0].combination.config
    labels = [_caption(entry) for entry in shown]
    lines = 1 + max(text.count("\n") for text in labels)
    figure = new_figure(8, 1.6 + len(shown) * (0.14 + 0.17 * lines))
    axes, rows = figure.add_subplot(), range(len(shown))
    scores = [(score, row) for row in rows for score in shown[row].scores[measure]]
    axes.plot(*zip(*scores, strict=True), "|", color="0.45", markersize=11, alpha=0.7, label="one seed")
    axes.errorbar(
        [entry.mean(measure) for entry in shown],
        rows,
        xerr=[entry.deviation(measure) or 0 for entry in shown],
        fmt="o",
        label="mean and standard deviation",
    )
    axes.set_yticks(rows, labels)
    axes.set(xlabel=MEASURES[measure].capitalize(), ylim=(len(shown) - 0.5, -0.5))
    best = f": the best {SHOWN} of {len(ranking):,}" if len(ranking) > SHOWN else ""
    figure.suptitle(f"{config.task}, {config.episodes:,} episodes{best}", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize="small")
    save_figure(figure, path)


def draw_best(ranking: Sequence[RankedCombination], folder: SweepFolder) -> None:
    runs = {f"{_caption(best)}\n": histories_of(best.combination, folder) for best in ranking[:CURVES]}
    draw_curve(runs, ranking[0].combination.config.task, folder.curves)


def _caption(entry: RankedCombination) -> str:
    """Matplotlib would read the text between two dollars as mathematics."""
    text = textwrap.fill(label(entry.combination.values), LABEL_WIDTH, max_lines=4, placeholder="...")
    return text.replace("$", r"\$")
