"""The pursuit experiment: the paper's tables 1 and 2 beside ours."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from tlrl_embedded.experiments.reproduce.experiment import Experiment, Findings, Trained
from tlrl_embedded.experiments.reproduce.pursuit_curves import draw_curves
from tlrl_embedded.experiments.reproduce.pursuit_scores import PAPER, SPANS, Score, Scores, Span, score
from tlrl_embedded.experiments.tables import Table, aligned
from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.runs.workers import on_cores
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.pursuit.config import PursuitConfig
from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.methods import new_team, train_teacher
from tlrl_embedded.tasks.pursuit.pictures import draw_film, typical_trial
from tlrl_embedded.tasks.pursuit.settings import PursuitSettings

FILM = "capture-{}.gif"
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


PURSUIT = Experiment(
    ("hmrl", "hmrl-no-atfield", "hmrl-rules", "efficient"), 10, 20_000, train_teams, pursuit_findings, FILM
)
