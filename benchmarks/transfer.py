"""How a policy trained on sim fares on each emulated board, in the same 30 unseen episodes."""

import time

from tlrl_embedded import evaluate, train

SEED, EPISODES = 0, 30

policy = train("guidance", seed=SEED).policy
for on in ("sim", "virtual", "avr"):
    started = time.perf_counter()
    summary = evaluate(policy, on=on, episodes=EPISODES, seed=SEED)
    elapsed = time.perf_counter() - started
    print(f"{on:8} {summary.success_rate:4.0%} success  {summary.mean_steps:5.1f} steps  in {elapsed:.1f} s")
