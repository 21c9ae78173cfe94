"""The findings of the two-layer paper's experiments: success rates and attention maps."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tlrl_embedded.learning.attention import mean_attention
from tlrl_embedded.learning.methods import new_learner
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.environments.capture import CaptureEnvironment
from tlrl_embedded.runs.evaluation import evaluate
from tlrl_embedded.runs.pictures.attention_maps import draw_stages
from tlrl_embedded.runs.pictures.curve import draw_curve
from tlrl_embedded.runs.reproduce.findings import Findings
from tlrl_embedded.runs.reproduce.seeds import Trained
from tlrl_embedded.runs.reproduce.table import aligned, tabulate
from tlrl_embedded.runs.starting import start_anew

CAPTURE_REFERENCE_STEPS = 2_000_000
GUIDANCE_REFERENCE_EPISODES = 200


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
        if mapped := [seed.attention for seed in seeds if seed.attention]:
            stages = {
                f"After {n:,} episodes": mean_attention([maps[n] for maps in mapped]) for n in mapped[0]
            }
            title = f"{task}: {method}" + f", mean of {len(mapped)} seeds" * (len(mapped) > 1)
            pictures[f"attention-{method}.png"] = partial(draw_stages, stages, title)
    return Findings(f"Success rate by span of episodes\n{aligned(table)}", table, pictures)


def _capture_references(config: Config) -> dict[str, float]:
    assert config.capture is not None
    environment = CaptureEnvironment(config.capture)
    episodes = CAPTURE_REFERENCE_STEPS // config.capture.steps
    world = environment.new_world()
    # A learner that always explores is the random policy, at the native loop's speed.
    explorer = new_learner("sarsa1", environment, config.seed, {"epsilon": 1})
    return {
        "Reference 2": world.reference_rate(True, episodes),
        "Reference 1": world.reference_rate(False, episodes),
        "random": environment.play_many(explorer, 0, config.seed, range(episodes))[:, 2].mean(),
    }


def _guidance_references(config: Config) -> dict[str, float]:
    episodes = min(GUIDANCE_REFERENCE_EPISODES, config.seeds * config.episodes)
    tuning = {"time_limit": config.tuning.time_limit}
    rates = {}
    for method in ("scripted", "random"):
        fixed = config.updated({"method": method, "seeds": 1, "episodes": episodes, "tuning": tuning}, method)
        rates[method] = evaluate(start_anew(fixed)[0], fixed).success_rate
    return rates
