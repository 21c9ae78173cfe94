"""Tests the pursuit paper's two claims: that ATField makes captures safer, and that rules make them quicker.

Name `atfield` or `sidestep` to run only that half. The seeds are ones that nothing was tuned on.
"""

import sys

from tlrl_embedded import train
from tlrl_embedded.experiments.reproduce.pursuit import by_seed

SHORT = "--short" in sys.argv
FIRST_SEED, SEEDS, TRIALS = (1000, 2, 100) if SHORT else (1000, 10, 20_000)
EARLY, LATE = (TRIALS // 100 + 1, TRIALS // 10), (TRIALS * 17 // 20 + 1, TRIALS)

# Each way to credit a capture (equation 4), with the ways to apply ATField (equation 3) that are tried on it.
CREDITS = {
    "all hunters, in the captured target's tables": (
        {},
        {
            "by the distance at capture": {},
            "by the distance at each step": {"atfield": "each-step"},
            "on the reward too": {"atfield": "on-reward"},
            "by Manhattan distance": {"distance": "manhattan"},
        },
    ),
    "only the hunters beside the target": (
        {"credited_hunters": "adjacent"},
        {"by the distance at capture": {}},
    ),
    "all hunters, in both targets' tables": ({"credited_targets": "all"}, {"by the distance at capture": {}}),
}


def learn(methods, **settings):
    """Each method's histories."""
    options = {"seed": FIRST_SEED, "seeds": SEEDS, "episodes": TRIALS}
    keys = {f"pursuit.{key}": value for key, value in {"teacher_trials": TRIALS, **settings}.items()}
    runs = [train("pursuit", method=method, settings=keys, **options) for method in methods]
    return [[policy.history for policy in run.policies] for run in runs]


def describe(histories, span):
    safe, steps = by_seed(histories, span)
    return (
        f"{safe.mean():5.1f} ± {safe.std(ddof=1):4.1f}%  {steps.mean():6.1f} ± {steps.std(ddof=1):5.1f} steps"
    )


def compare_atfield():
    print(
        f"Trials {LATE[0]}-{LATE[1]}, ± the seeds' deviation; then the gain in points, ± its standard error"
    )
    for credit, (crediting, readings) in CREDITS.items():
        print(f"Credit to {credit}")
        baselines = {}
        for reading, settings in readings.items():
            distance = settings.get("distance", "euclidean")  # which equation 5 uses too
            if distance not in baselines:
                [baselines[distance]] = learn(["hmrl-no-atfield"], **crediting, distance=distance)
                print(f"  {'no ATField, ' + distance:38}{describe(baselines[distance], LATE)}")
            [histories] = learn(["hmrl"], **crediting, **settings)
            gains = by_seed(histories, LATE)[0] - by_seed(baselines[distance], LATE)[0]
            gain = f"{gains.mean():+5.1f} ± {gains.std(ddof=1) / SEEDS**0.5:.1f}"
            print(f"  {'ATField ' + reading:38}{describe(histories, LATE)}  {gain}", flush=True)


def compare_sidestep():
    print(f"Trials {EARLY[0]}-{EARLY[1]}, and {LATE[0]}-{LATE[1]}")
    q_learning, rules = learn(["hmrl", "hmrl-rules"])
    for name, histories in {
        "Q-learning": q_learning,
        "rules": learn(["hmrl-rules"], sidestep=False)[0],
        "Q-learning with the sidestep": learn(["hmrl"], sidestep=True)[0],
        "rules with the sidestep": rules,
    }.items():
        print(f"  {name:30}{describe(histories, EARLY)}   {describe(histories, LATE)}")


halves = {"atfield": compare_atfield, "sidestep": compare_sidestep}
for half in [name for name in halves if name in sys.argv] or halves:
    halves[half]()
