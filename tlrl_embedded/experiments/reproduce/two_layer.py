"""The two-layer paper's experiments: success rates and attention maps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tlrl_embedded.experiments.attention_maps import draw_stages
from tlrl_embedded.experiments.reproduce.report import Experiment, Findings, Trained
from tlrl_embedded.experiments.tables import Table, aligned
from tlrl_embedded.learning.attention import map_attention, mean_attention
from tlrl_embedded.learning.history import History, time_to_90
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.methods import SmallestLayer
from tlrl_embedded.learning.streams import TRAINING_STREAM
from tlrl_embedded.runs.curve import draw_curve
from tlrl_embedded.runs.evaluation import evaluate_policy
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.workers import on_cores
from tlrl_embedded.tasks.capture.environment import CaptureConfig, CaptureEnvironment
from tlrl_embedded.tasks.config import Config

PAPERS_METHODS = ("two-layer", "sarsa1", "sarsa2")
MAPS = "attention-{}.png"
MAPPED_SEEDS, EARLY_SHARE = 4, 20
CAPTURE_REFERENCE_STEPS = 2_000_000
GUIDANCE_REFERENCE_EPISODES = 200


def train_seeds(configs: Sequence[Config]) -> Iterator[dict[str, Trained]]:
    jobs = [partial(_train, config, seed) for config in configs for seed in config.seed_range]
    return on_cores(jobs, releases_gil=isinstance(configs[0], CaptureConfig))


def _train(config: Config, seed: int) -> dict[str, Trained]:
    """The first seeds of a method with several layers keep attention maps, by the episodes played so far."""
    [policy] = start_anew(config.for_seed(seed))
    learner = policy.learner
    assert isinstance(learner, Learner)
    early = max(config.episodes // EARLY_SHARE, 1)
    rows, attention = [], {}
    with policy.config.open(policy.predictor) as environment:
        for episodes in (range(early), range(early, config.episodes)):
            rows.append(environment.play_many(learner, TRAINING_STREAM, seed, episodes))
            if len(learner.layers) > 1 and seed < config.seed + MAPPED_SEEDS:
                attention[episodes.stop] = map_attention(learner)
    return {config.method: Trained.of(np.concatenate(rows), attention)}


def capture_findings(config: Config, trained: Mapping[str, Sequence[Trained]]) -> Findings:
    spans = (301, 500), (1, 2000), (4001, 5000), (8001, 10_000)
    return _findings(config.task, trained, spans, _capture_references(config))


def guidance_findings(config: Config, trained: Mapping[str, Sequence[Trained]]) -> Findings:
    spans = (51, 100), (101, 200), (201, 500), (501, 1000)
    return _findings(config.task, trained, spans, _guidance_references(config))


def _findings(
    task: str,
    trained: Mapping[str, Sequence[Trained]],
    spans: Sequence[tuple[int, int]],
    references: Mapping[str, float],
) -> Findings:
    """`references` are the success rates of policies that do not learn."""
    histories = {method: [seed.history for seed in seeds] for method, seeds in trained.items()}
    table = tabulate(histories, spans, references)
    pictures: dict[str, Callable[[Path], None]] = {
        "curves.png": partial(draw_curve, histories, task, references=references)
    }
    for method, seeds in trained.items():
        if mapped := [seed.evidence for seed in seeds if seed.evidence]:
            stages = {
                f"After {n:,} episodes": mean_attention([maps[n] for maps in mapped]) for n in mapped[0]
            }
            title = f"{task}: {method}" + f", mean of {len(mapped)} seeds" * (len(mapped) > 1)
            pictures[MAPS.format(method)] = partial(draw_stages, stages, title)
    return Findings(f"Success rate by span of episodes\n{aligned(table)}", table, pictures)


def _capture_references(config: Config) -> dict[str, float]:
    assert isinstance(config, CaptureConfig)
    environment = CaptureEnvironment(config.capture)
    episodes = CAPTURE_REFERENCE_STEPS // config.capture.steps
    world = environment.new_world()
    # A learner that always explores is the random policy, at the native loop's speed.
    explorer = SmallestLayer("random").build(environment, config.seed, {"epsilon": 1})
    return {
        "Reference 2": world.reference_rate(True, episodes),
        "Reference 1": world.reference_rate(False, episodes),
        "random": environment.play_many(explorer, 0, config.seed, range(episodes))["success"].mean(),
    }


def _guidance_references(config: Config) -> dict[str, float]:
    episodes = min(GUIDANCE_REFERENCE_EPISODES, config.seeds * config.episodes)
    tuning = {"time_limit": config.tuning["time_limit"]}
    rates = {}
    for method in ("scripted", "random"):
        fixed = config.updated({"method": method, "seeds": 1, "episodes": episodes, "tuning": tuning}, method)
        rates[method] = evaluate_policy(start_anew(fixed)[0], fixed).success_rate
    return rates


def tabulate(
    runs: Mapping[str, Sequence[History]],
    spans: Sequence[tuple[int, int]],
    references: Mapping[str, float],
) -> Table:
    """Spans that end after the run are left out. A task that takes robot time gets its time to 90%."""
    example = next(iter(runs.values()))[0]
    episodes, timed = len(example), bool(example["seconds"].any())
    closing = [(episodes - max(episodes // 10, 1) + 1, episodes), (1, episodes)]
    spans = [span for span in spans if span[1] <= episodes and span not in closing] + closing
    table = [["method", *(f"{first}-{last}" for first, last in spans), *["minutes to 90%"] * timed]]
    for method, histories in runs.items():
        success = np.mean([history["success"] for history in histories], axis=0, dtype=float)
        table.append([method, *(f"{success[first - 1 : last].mean():.3f}" for first, last in spans)])
        if timed:
            seconds = time_to_90(histories)
            table[-1].append("not reached" if seconds is None else f"{seconds / 60:.1f}")
    for name, rate in references.items():
        table.append([name, *[""] * (len(spans) - 1), f"{rate:.3f}", *[""] * timed])
    return table


CAPTURE = Experiment(PAPERS_METHODS, 100, 20_000, train_seeds, capture_findings, MAPS)
GUIDANCE = Experiment((*PAPERS_METHODS, "efficient"), 20, 2000, train_seeds, guidance_findings, MAPS)
