"""Times contenders in alternating rounds, so that a busy machine slows them all alike."""

import time
from collections.abc import Callable, Mapping

Contender = Callable[[], int]
"""Takes some steps, and returns how many."""


def best_nanoseconds(contenders: Mapping[str, Contender], rounds: int) -> dict[str, float]:
    """Each one's CPU time for a step, in its best round."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            began = time.thread_time_ns()
            steps = run()
            best[name] = min(best[name], (time.thread_time_ns() - began) / steps)
    return best


def compare(title: str, ours: Mapping[str, Contender], peers: Mapping[str, Contender], rounds: int) -> None:
    """Prints each time, and each peer's as a multiple of our first."""
    times = best_nanoseconds({**ours, **peers}, rounds)
    print(f"\n{title}")
    for name, nanoseconds in times.items():
        multiple = f"{nanoseconds / times[next(iter(ours))]:9.2f}x" if name in peers else ""
        print(f"  {name:48}{nanoseconds:10,.0f} ns{multiple}", flush=True)
