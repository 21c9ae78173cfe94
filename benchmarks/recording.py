"""What recording costs a tick and a disk, and what a learner gains from recordings alone.

Ticks are timed on bench against `tlrl emulate`, which renders real-sized frames at 30 Hz.
"""

import math
import sys
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from processes import emulated_port

from tlrl_embedded import evaluate, train
from tlrl_embedded.platforms.base import USUAL
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.recorder import Recorder
from tlrl_embedded.recording.replay import open_replay
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.tasks.config import parse_config

SHORT = "--short" in sys.argv
SECONDS, SEEDS, FRESH_EPISODES = (2, [100], 10) if SHORT else (30, range(100, 105), 50)
LESSONS = [("guidance", "scripted", 10)]
if not SHORT:
    LESSONS += [("guidance", "random", 30), ("approach", "scripted", 10), ("approach", "random", 30)]


def play(folder: Path | None, settings: dict, **given: object) -> tuple[dict, float, Recorder]:
    """The run's health, its minutes of robot time, and its recorder."""
    policy = start_anew(parse_config(given, "the benchmark").with_settings(settings))[0]
    with Recorder(folder or Path(), policy.config, policy, learning=True) as recorder:
        options = USUAL.with_callback(recorder) if folder else USUAL
        with policy.config.open(policy.predictor, options) as environment:
            options.callbacks.on_start(environment)
            advance(policy, environment, math.inf, options.callbacks)
            return environment.health(), policy.history["seconds"].sum() / 60, recorder


def lateness(folder: Path) -> None:
    with emulated_port() as port:
        settings = {"board.port": port, "time_limit": SECONDS}
        for title, where in ("Not recording", None), ("Recording", folder):
            started = time.process_time()
            health, minutes, recorder = play(
                where, settings, task="guidance", method="random", on="bench", episodes=1
            )
            load = (time.process_time() - started) / (60 * minutes)
            times = "; ".join(
                f"{stage} p50 {ms['p50']:.3f}, p99 {ms['p99']:.3f}, max {ms['max']:.3f} ms"
                for stage, ms in health["latency_ms"].items()
                if stage in ("late", "sense")
            )
            print(f"{title}: {times}; {load:.0%} of a core; dropped {recorder.dropped}")


def sizes(folder: Path) -> None:
    for on, title in ("virtual", "With frames"), ("sim", "Without frames"):
        _, minutes, recorder = play(
            folder, {}, task="guidance", method="scripted", on=on, episodes=1 if SHORT else 10
        )
        started = time.process_time()
        with open_replay(Recording(recorder.path)) as replay:
            found = replay.run()
        speed = 60 * minutes / (time.process_time() - started)
        print(
            f"{title}: {recorder.path.stat().st_size / 1e6 / minutes:.2f} MB a minute; "
            f"replays at {speed:.0f} times real time; of {found.sightings.decisions} decisions "
            f"{len(found.sightings.differences)} differ, and {len(found.vision.differences)} through vision"
        )


def lessons(folder: Path) -> None:
    for task, driver, episodes in LESSONS:
        minutes, rates = [], {"random": [], "efficient": []} | ({} if SHORT else {"two-layer": []})
        rates["model" if task == "guidance" else "residual"] = []
        for seed in SEEDS:
            _, taken, recorder = play(folder, {}, task=task, method=driver, episodes=episodes, seed=seed)
            minutes.append(taken)
            for method, successes in rates.items():
                lesson = {"episodes": 1} if method == "random" else {"recordings": recorder.path}
                policy = train(task, method=method, seed=seed, **lesson).policy
                successes.append(evaluate(policy, episodes=FRESH_EPISODES, seed=seed).success_rate)
        scores = ", ".join(f"{m} {mean(r):.0%} ({min(r):.0%} to {max(r):.0%})" for m, r in rates.items())
        print(f"{task}, from {mean(minutes):.1f} minutes of {driver} driving: {scores}")


with TemporaryDirectory() as scratch:
    for part in lateness, sizes, lessons:
        part(Path(scratch))
