"""Compares our trees, node for node, and their answers with those of Weka's J48. Needs `apt install weka`."""

import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.io import arff
from sklearn import datasets

from tlrl_embedded.rules import C45

J48 = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48"]
WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")
SETTINGS = {
    "": {},
    "-S": {"subtree_raising": False},
    "-U": {"prune": False},
    "-C 0.05 -M 5": {"confidence": 0.05, "min_leaf": 5},
}
NUMBER = r"(-?\d+(?:\.\d+)?(?:e-\d+)?)"


def noisy_table(seed, count):
    """Three numeric and three nominal attributes, and three classes with a fifth of them drawn at random."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.normal(size=(count, 3)).round(seed % 3 + 1), rng.integers(0, [2, 3, 6], (count, 3))
    labels = ((numbers[:, 0] + numbers[:, 1] * codes[:, 0] > 0) + (codes[:, 1] == codes[:, 2] % 3) * 1) % 3
    labels = np.where(rng.random(count) < 0.2, rng.integers(3, size=count), labels)
    return np.hstack([numbers.astype(object), np.array(list("abcdef"), dtype=object)[codes]]), labels


def weka_example(name):
    """Real data, with the gaps that it came with."""
    text = re.sub(r",\s+", ",", (WEKA_EXAMPLES / f"{name}.arff").read_text()).replace("'", "")
    records, _ = arff.loadarff(io.StringIO(text))
    table = np.array(
        [
            [v.decode() if isinstance(v, bytes) else "?" if np.isnan(v) else v for v in row]
            for row in records.tolist()
        ],
        dtype=object,
    )
    return table[:, :-1], table[:, -1].astype(str)


def with_gaps(rows, share, seed):
    return np.where(np.random.default_rng(seed).random(rows.shape) < share, np.array("?", object), rows)


def j48(rows, labels, questions, flags):
    """Its tree, and its class for each question."""
    columns = [sorted(set(column) - {"?"}) for column in rows.T]
    kinds = [f"{{{','.join(values)}}}" if isinstance(values[0], str) else "numeric" for values in columns]
    classes = np.unique(labels)
    header = ["@relation table", *(f"@attribute x{i} {kind}" for i, kind in enumerate(kinds))]
    header += [f"@attribute class {{{','.join(map(str, classes))}}}", "@data"]
    with tempfile.TemporaryDirectory() as folder:
        for name, table in ("rows.arff", rows), ("questions.arff", questions):
            lines = [",".join(map(str, [*row, label])) for row, label in zip(table, labels, strict=True)]
            Path(folder, name).write_text("\n".join([*header, *lines]))
        tree, answers = (
            subprocess.check_output([*J48, *arguments.split()], text=True, cwd=folder)
            for arguments in (f"{flags} -t rows.arff -no-cv -d model", "-l model -T questions.arff -p 0")
        )
    numbers = [int(number) - 1 for number in re.findall(r"^ *\d+ +\d+:\S+ +(\d+):", answers, re.MULTILINE)]
    return tree.split("------------------\n")[1].split("Number of Leaves")[0], classes[numbers]


def same_tree(ours, theirs):
    """J48 prints thresholds to six places, and weights to two."""
    ours, theirs = (re.split(NUMBER, " ".join(tree.split())) for tree in (ours, theirs))
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) <= (0.005 if before.endswith(("(", "/")) else 0) + 1e-6
        for before, a, b in zip(ours[::2], ours[1::2], theirs[1::2], strict=False)
    )


tables = {
    name: getattr(datasets, f"load_{name}")(return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits")
}
tables |= {
    f"noisy {count}": noisy_table(seed, count) for seed, count in enumerate((60, 300, 1000, 3000, 10_000))
}
for name, share in {"iris": 0.3, "wine": 0.2, "digits": 0.05, "noisy 300": 0.5, "noisy 3000": 0.15}.items():
    tables[f"{name}, {share:.0%} missing"] = with_gaps(tables[name][0], share, seed=0), tables[name][1]
tables |= {name: weka_example(name) for name in ("labor", "vote", "soybean", "breast-cancer")}
alike = []
for name, (rows, labels) in tables.items():
    questions = with_gaps(rows, 0.2, seed=1)
    for flags, settings in SETTINGS.items():
        tree = C45(**settings).fit(rows, labels)
        printed, answers = j48(rows, labels, questions, flags)
        same, differing = same_tree(tree.describe(), printed), (tree.predict(questions) != answers).sum()
        alike.append(same and not differing)
        print(
            f"{name:24} {flags:13} {tree.n_leaves:5} leaves  {'the same' if same else 'DIFFERENT':9}", end=""
        )
        print(f"  {differing} of {len(answers):,} answers differ", flush=True)
print(f"{sum(alike)} of {len(alike)} trees and their answers are J48's")
sys.exit(not all(alike))
