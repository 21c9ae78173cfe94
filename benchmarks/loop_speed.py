"""Control ticks a second through the real loop, learning guidance with two-layer."""

import time

from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance

for on, episodes in (("sim", 200), ("virtual", 3)):
    config = Config(task="guidance", method="two-layer", on=on, episodes=episodes)
    (policy,) = start_anew(config)
    with open_environment(config, policy.predictor) as environment:
        started = time.perf_counter()
        advance(policy, environment, seconds=600)
        elapsed = time.perf_counter() - started
    speed_up = policy.history[:, 3].sum() / elapsed
    print(f"{on:8} {speed_up * config.robot.camera.rate:9,.0f} ticks/s  {speed_up:6,.0f}x real time")
