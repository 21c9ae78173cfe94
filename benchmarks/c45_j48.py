"""Compares our trees, node for node, with those that Weka's J48 prints. Needs `apt install weka`."""

import re
import subprocess
import sys
import tempfile

import numpy as np
from sklearn import datasets

from tlrl_embedded.rules import C45

J48 = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48", "-no-cv"]
SETTINGS = {
    "": {},
    "-S": {"subtree_raising": False},
    "-U": {"prune": False},
    "-C 0.05 -M 5": {"confidence": 0.05, "min_leaf": 5},
}


def noisy_table(seed, count):
    """Three numeric and three nominal attributes, and three classes with a fifth of them drawn at random."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(count, 3)).round(seed % 3 + 1), rng.integers(0, [2, 3, 6], (count, 3))
    labels = ((numbers[:, 0] + numbers[:, 1] * codes[:, 0] > 0) + (codes[:, 1] == codes[:, 2] % 3) * 1) % 3
    labels = np.where(rng.random(count) < 0.2, rng.integers(3, size=count), labels)
    return np.hstack([numbers.astype(object), np.array(list("abcdef"), dtype=object)[codes]]), labels


def j48_tree(rows, labels, flags):
    kinds = [f"{{{','.join(sorted(set(c)))}}}" if isinstance(c[0], str) else "numeric" for c in rows.T]
    lines = ["@relation table", *(f"@attribute x{i} {kind}" for i, kind in enumerate(kinds))]
    lines += [f"@attribute class {{{','.join(map(str, np.unique(labels)))}}}", "@data"]
    lines += [",".join(map(str, [*row, label])) for row, label in zip(rows, labels, strict=True)]
    with tempfile.NamedTemporaryFile("w", suffix=".arff") as file:
        print(*lines, sep="\n", file=file, flush=True)
        printed = subprocess.check_output([*J48, *flags.split(), "-t", file.name], text=True)
    return printed.split("------------------\n")[1].split("Number of Leaves")[0]


def words(tree):
    """Numbers to the six places that J48 prints."""
    return re.sub(r"-?\d+(\.\d+)?(e-\d+)?", lambda number: f"{float(number[0]) + 0:.6f}", tree).split()


tables = {
    name: getattr(datasets, f"load_{name}")(return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits")
}
tables |= {
    f"noisy {count}": noisy_table(seed, count) for seed, count in enumerate((60, 300, 1000, 3000, 10_000))
}
alike = []
for name, (rows, labels) in tables.items():
    for flags, settings in SETTINGS.items():
        tree = C45(**settings).fit(rows, labels)
        alike.append(words(tree.describe()) == words(j48_tree(rows, labels, flags)))
        print(f"{name:14} {flags:13} {tree.n_leaves:5} leaves  {'the same' if alike[-1] else 'DIFFERENT'}")
print(f"{sum(alike)} of {len(alike)} trees are J48's")
sys.exit(not all(alike))
