"""How a policy trained on sim fares on each emulated board, in the same 30 unseen episodes."""

import math
import time

from tlrl_embedded.runs.catalogue import open_environment
from tlrl_embedded.runs.config import Config
from tlrl_embedded.runs.evaluation import evaluate
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance

SEED, EPISODES = 0, 30

(policy,) = start_anew(Config(task="guidance", seed=SEED))
with open_environment(policy.config, policy.predictor) as environment:
    advance(policy, environment, seconds=math.inf)
for on in ("sim", "virtual", "avr"):
    started = time.perf_counter()
    summary = evaluate(policy, policy.config.model_copy(update={"on": on, "episodes": EPISODES}))
    elapsed = time.perf_counter() - started
    print(f"{on:8} {summary.success_rate:4.0%} success  {summary.mean_steps:5.1f} steps  in {elapsed:.1f} s")
