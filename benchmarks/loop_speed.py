"""Control ticks a second through the real loop, learning guidance with two-layer. The best of three runs."""

import math
import time

from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance


def times_real_time(config: Config) -> float:
    (policy,) = start_anew(config)
    with open_environment(config, policy.predictor) as environment:
        started = time.perf_counter()
        advance(policy, environment, seconds=math.inf)
        return policy.history[:, 3].sum() / (time.perf_counter() - started)


for on, episodes in (("sim", 200), ("virtual", 3)):
    config = Config(task="guidance", method="two-layer", on=on, episodes=episodes)
    speed_up = max(times_real_time(config) for _ in range(3))
    print(f"{on:8} {speed_up * config.robot.camera.rate:9,.0f} ticks/s  {speed_up:6,.0f}x real time")
