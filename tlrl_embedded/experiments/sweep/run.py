"""One combination on one seed: the work that a worker is given."""

import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tlrl_embedded.experiments.sweep.grid import Combination, label, naming
from tlrl_embedded.experiments.sweep.identity import digest_of, with_files
from tlrl_embedded.learning.history import History
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance


class Job(NamedTuple):
    combination: Combination
    seed: int

    @property
    def name(self) -> str:
        return f"{self.combination.name}-seed{self.seed}"

    def train(self) -> tuple[str, History]:
        """Its name, and just what `tlrl train` would record."""
        config = self.combination.config
        with naming(f"{label(self.combination.values)} and seed {self.seed}"):
            [policy] = start_anew(config.for_seed(self.seed))
            if digest_of(config) != self.combination.digest:
                raise ValueError("a worker has another version of tlrl-embedded, or of the task's files")
            with policy.config.open(policy.predictor) as environment:
                advance(policy, environment, math.inf)
        return self.name, policy.history


def train_elsewhere(job: Job, files: Mapping[str, tuple[str, bytes]]) -> tuple[str, History]:
    """For a worker that has a disk of its own. `files` has the name and content of each of `files_of`."""
    with TemporaryDirectory(prefix="tlrl-") as folder:
        paths = {key: Path(folder, name) for key, (name, _) in files.items()}
        for key, (_, content) in files.items():
            paths[key].write_bytes(content)
        moved = job.combination._replace(config=with_files(job.combination.config, paths))
        return Job(moved, job.seed).train()
