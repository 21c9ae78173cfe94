"""Control ticks a second through the real loop, learning guidance with two-layer. The best of three runs."""

import math
import time

from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.tasks.config import Config, parse_config


def times_real_time(config: Config) -> float:
    (policy,) = start_anew(config)
    with config.open(policy.predictor) as environment:
        started = time.perf_counter()
        advance(policy, environment, seconds=math.inf)
        return policy.history["seconds"].sum() / (time.perf_counter() - started)


for on, episodes in (("sim", 200), ("virtual", 3)):
    config = parse_config(
        {"task": "guidance", "method": "two-layer", "on": on, "episodes": episodes}, "the benchmark"
    )
    speed_up = max(times_real_time(config) for _ in range(3))
    print(f"{on:8} {speed_up * config.robot.camera.rate:9,.0f} ticks/s  {speed_up:6,.0f}x real time")
