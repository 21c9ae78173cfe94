"""Times C4.5 beside scikit-learn's tree, by CPU time on one core. Ours also prunes, which that does not."""

import sys
import time

import numpy as np
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.tree import DecisionTreeClassifier

from tlrl_embedded.rules import C45

SHORT = "--short" in sys.argv
UP, DOWN, LEFT, RIGHT, STAY = range(5)


def pursuit_moves(count):
    """The offset from a cell of the 7 x 7 grid to a goal, and a move along either axis that shortens it."""
    rng = np.random.default_rng(0)
    offsets = rng.integers(7, size=(count, 2)) - rng.integers(7, size=(count, 2))
    dx, dy = offsets.T
    across = rng.random(count) * (abs(dx) + abs(dy)) < abs(dx)
    moves = np.where(across, np.where(dx < 0, LEFT, RIGHT), np.where(dy < 0, UP, DOWN))
    return offsets, np.where(offsets.any(axis=1), moves, STAY)


def continuous(count):
    return make_classification(count, 10, n_informative=6, n_classes=3, flip_y=0.05, random_state=0)


def best_seconds(work, *arguments):
    times, end = [], time.process_time() + (0.1 if SHORT else 1)
    while time.process_time() < end:
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return min(times)


tables = {
    "pursuit moves": pursuit_moves(1_000_000),
    "iris": load_iris(return_X_y=True),
    "digits": load_digits(return_X_y=True),
    "continuous": continuous(10_000),
}
if not SHORT:
    tables["continuous, large"] = continuous(200_000)
print(f"{'':18}{'rows':>10}{'fit: ours':>12}{'theirs':>12}{'predict: ours':>16}{'theirs':>12}{'leaves':>16}")
for name, (rows, labels) in tables.items():
    trees = ours, theirs = (
        C45(),
        DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0),
    )
    fits = [1000 * best_seconds(tree.fit, rows, labels) for tree in trees]
    answers = [1000 * best_seconds(tree.predict, rows) for tree in trees]
    print(
        f"{name:18}{len(rows):10,}{fits[0]:9.2f} ms{fits[1]:9.2f} ms{answers[0]:13.2f} ms{answers[1]:9.2f} ms"
        f"{ours.n_leaves:8}{theirs.get_n_leaves():8}"
    )
