"""The pursuit paper's experiment: its tables 1 and 2 beside ours, and learning curves over them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tlrl_embedded.experiments.reproduce.report import Experiment, Findings, Trained
from tlrl_embedded.experiments.tables import Table, aligned
from tlrl_embedded.learning.history import History
from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.runs.curve import new_figure, save_figure
from tlrl_embedded.runs.workers import on_cores
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.pursuit.config import PursuitConfig
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.methods import new_team, train_teacher
from tlrl_embedded.tasks.pursuit.pictures import draw_film, typical_trial
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings

Span = tuple[int, int]
"""The first and last trial, counting from 1."""


class Score(NamedTuple):
    safe: float
    """The percentage of trials that ended in the safe target's capture."""
    steps: float
    safe_sd: float | None = None
    """The standard deviation between seeds, where there are several."""
    steps_sd: float | None = None


Scores = Mapping[str, Mapping[Span, Score]]
"""By method and span."""

SPANS = (1, 200), (201, 2000), (2001, 17_000), (17_001, 20_000)
# Igaue and Ichimura's tables 1 and 2. The steps are their column of actions.
_PUBLISHED = {
    "hmrl": ((53.7, 999.1), (73.4, 403.7), (89.7, 119.7), (90.6, 77.7)),
    "hmrl-no-atfield": ((53.1, 958.6), (74.8, 358.5), (86.4, 104.9), (84.7, 66.6)),
    "hmrl-rules": ((56.5, 543.4), (85.7, 195.6), (92.2, 69.3), (91.4, 54.6)),
}
PAPER: Scores = {
    method: {span: Score(*figures) for span, figures in zip(SPANS, row, strict=True)}
    for method, row in _PUBLISHED.items()
}


def by_seed(histories: Sequence[History], span: Span) -> NDArray[np.float64]:
    """A row of each seed's safe percentages, and one of their mean steps."""
    success, steps = (
        np.array([history[name][span[0] - 1 : span[1]].mean(dtype=float) for history in histories])
        for name in ("success", "steps")
    )
    return np.array([100 * success, steps])


def score(histories: Sequence[History], span: Span) -> Score:
    seeds = by_seed(histories, span)
    return Score(*seeds.mean(axis=1), *(seeds.std(axis=1, ddof=1) if len(histories) > 1 else ()))


FILM = "capture-{}.gif"
BLOCKS, FIRST_BLOCK = 28, 20
SECTIONS = {
    "Table 1: Q-learning below": (("hmrl", "hmrl-no-atfield"), SPANS),
    "Table 2: rules below": (("hmrl-rules",), SPANS),
    "Beyond the paper": (("efficient",), ((1, 100), (101, 200), *SPANS[1:])),
}


def pursuit_findings(config: Config, trained: Mapping[str, Sequence[Trained]]) -> Findings:
    """The paper's figures appear only for its own world, and for spans that the run covers."""
    assert isinstance(config, PursuitConfig)
    settings, usual = config.pursuit, PursuitSettings()
    comparable = (settings.board, settings.target_rewards) == (usual.board, usual.target_rewards)
    histories = {method: [seed.history for seed in seeds] for method, seeds in trained.items()}
    ours = {
        method: {span: score(histories[method], span) for span in _covering(spans, config.episodes)}
        for methods, spans in SECTIONS.values()
        for method in methods
        if method in trained
    }
    paper = {
        method: shared
        for method in ours
        if comparable and (shared := {s: v for s, v in PAPER.get(method, {}).items() if s in ours[method]})
    }
    pictures: dict[str, Callable[[Path], None]] = {"curves.png": partial(draw_curves, histories, paper)}
    for method, (first, *_) in trained.items():
        pictures[FILM.format(method)] = partial(draw_film, first.evidence, settings, method)
    return Findings(_text(ours, paper), _table(ours, paper), pictures)


def _covering(spans: Sequence[Span], trials: int) -> list[Span]:
    """Cut short or added to, so that they end with the run."""
    longer = [*spans, (spans[-1][1] + 1, trials)]
    return [(first, min(last, trials)) for first, last in longer if first <= trials]


def _text(ours: Scores, paper: Scores) -> str:
    parts = ["Safe captures / mean steps, by span of trials"]
    for title, (methods, _) in SECTIONS.items():
        if present := [method for method in methods if method in ours]:
            spans = ours[present[0]]
            table = [["", *(f"{first}-{last}" for first, last in spans)]]
            for method in present:
                for name, scores in (method, ours[method]), ("  the paper", paper.get(method)):
                    if scores:
                        table.append([name, *(_cell(scores.get(span)) for span in spans)])
            parts.append(f"{title}\n{aligned(table)}")
    return "\n\n".join(parts) + "\n"


def _cell(figures: Score | None) -> str:
    return "" if figures is None else f"{figures.safe:.1f}% / {figures.steps:5.1f}"


def _table(ours: Scores, paper: Scores) -> Table:
    return [
        ["method", "source", "first_trial", "last_trial", "safe_percent", "steps", "safe_sd", "steps_sd"]
    ] + [
        [method, source, *map(str, span), *("" if figure is None else f"{figure:.2f}" for figure in figures)]
        for method in ours
        for source, scores in (("ours", ours), ("paper", paper))
        for span, figures in scores.get(method, {}).items()
    ]


def train_teams(configs: Sequence[Config]) -> Iterator[dict[str, Trained]]:
    seeds = configs[0].seed_range
    jobs = [partial(_train_teams, group, seed) for group in _sharing_teachers(configs) for seed in seeds]
    return on_cores(jobs, releases_gil=True)


def _sharing_teachers(configs: Sequence[Config]) -> list[list[Config]]:
    """hmrl-rules learns from an hmrl team, so the two make one job."""
    pair = [config for method in ("hmrl", "hmrl-rules") for config in configs if config.method == method]
    return [pair] * bool(pair) + [[config] for config in configs if config not in pair]


def _train_teams(configs: Sequence[Config], seed: int) -> dict[str, Trained]:
    trained, teacher = {}, None
    for config in configs:
        assert isinstance(config, PursuitConfig)
        environment, tuning = PursuitEnvironment(config.pursuit), config.method_settings
        if config.method == "hmrl" and config.episodes == config.pursuit.teacher_trials:
            teacher, rows = train_teacher(environment, seed, tuning)
            team = teacher
        else:
            team = new_team(config.method, environment, seed, tuning, teacher)
            rows = environment.play_many(team, TRAINING_STREAM, seed, range(config.episodes))
        film = typical_trial(environment, team, seed) if seed == config.seed else None
        trained[config.method] = Trained.of(rows, film)
    return trained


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


PURSUIT = Experiment(
    ("hmrl", "hmrl-no-atfield", "hmrl-rules", "efficient"), 10, 20_000, train_teams, pursuit_findings, FILM
)
