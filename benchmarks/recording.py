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

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.conditions import Conditions
from tlrl_embedded.runs.config import Config, Tuning
from tlrl_embedded.runs.evaluation import evaluate
from tlrl_embedded.runs.recording.reader import Recording
from tlrl_embedded.runs.recording.recorder import Recorder
from tlrl_embedded.runs.recording.replay import open_replay
from tlrl_embedded.runs.recording.teaching import teach
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance

SHORT = "--short" in sys.argv
SECONDS, SEEDS, FRESH_EPISODES = (2, [100], 10) if SHORT else (30, range(100, 105), 50)
LESSONS = [("guidance", "scripted", 10)]
if not SHORT:
    LESSONS += [("guidance", "random", 30), ("approach", "scripted", 10), ("approach", "random", 30)]


def play(config: Config, folder: Path | None) -> tuple[dict, float, Recorder]:
    """The run's health, its minutes of robot time, and its recorder."""
    policy = start_anew(config)[0]
    with Recorder(folder or Path(), policy) as recorder:
        conditions = Conditions(witnesses=(recorder,) if folder else ())
        with open_environment(policy.config, policy.predictor, conditions) as environment:
            advance(policy, environment, math.inf)
            return environment.health(), policy.history[:, 3].sum() / 60, recorder


def lateness(folder: Path) -> None:
    with emulated_port() as port:
        profile = Profile().updated({"board.port": port}, "the benchmark")
        tuning = Tuning(time_limit=SECONDS)
        config = Config(
            task="guidance", method="random", on="bench", episodes=1, robot=profile, tuning=tuning
        )
        for title, where in ("Not recording", None), ("Recording", folder):
            started = time.process_time()
            health, minutes, recorder = play(config, where)
            load = (time.process_time() - started) / (60 * minutes)
            times = "; ".join(
                f"{stage} p50 {ms['p50']:.3f}, p99 {ms['p99']:.3f}, max {ms['max']:.3f} ms"
                for stage, ms in health["latency_ms"].items()
                if stage in ("late", "sense")
            )
            print(f"{title}: {times}; {load:.0%} of a core; dropped {recorder.dropped}")


def sizes(folder: Path) -> None:
    for on, title in ("virtual", "With frames"), ("sim", "Without frames"):
        config = Config(task="guidance", method="scripted", on=on, episodes=1 if SHORT else 10)
        _, minutes, recorder = play(config, folder)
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
        for seed in SEEDS:
            _, taken, recorder = play(Config(task=task, method=driver, episodes=episodes, seed=seed), folder)
            minutes.append(taken)
            for method, successes in rates.items():
                policy = start_anew(Config(task=task, method=method, episodes=FRESH_EPISODES, seed=seed))[0]
                if policy.config.learns:
                    teach([policy], [recorder.path])
                successes.append(evaluate(policy, policy.config).success_rate)
        scores = ", ".join(f"{m} {mean(r):.0%} ({min(r):.0%} to {max(r):.0%})" for m, r in rates.items())
        print(f"{task}, from {mean(minutes):.1f} minutes of {driver} driving: {scores}")


with TemporaryDirectory() as scratch:
    for part in lateness, sizes, lessons:
        part(Path(scratch))
