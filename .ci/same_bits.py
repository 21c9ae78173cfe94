"""Checks that the learners agree to the last bit on x86, arm64 and armhf, and that their files travel.

Run `learn FOLDER` on each machine, then `compare FOLDER` on each.
"""

import hashlib
import platform
import random
import sys
from pathlib import Path

from tlrl_embedded import Axis, Layer, Learner
from tlrl_embedded.learning.efficient import EfficientLearner
from tlrl_embedded.learning.symmetry import Symmetry

MACHINES = 3
AXES = [Axis("x", -1, 1, bins=9), Axis("speed", -0.3, 0.3, bins=7), Axis("gap", 0.1, 0.7, bins=5, unseen=-1)]
LAYERS = [Layer(["x", "gap"]), Layer(["x", "speed", "gap"])]


def new_learners() -> dict[str, tuple[Learner, int]]:
    """Each with the episodes in half its life. The efficient one's memory overflows in that time."""
    mirror = Symmetry((2, 1, 0), flip=["x", "speed"])
    efficient = EfficientLearner(AXES, LAYERS, actions=3, symmetry=mirror, epsilon=0.1, memory=400, seed=1)
    return {"sarsa": (Learner(AXES, LAYERS, actions=3, seed=1), 250), "efficient": (efficient, 25)}


def live(learner: Learner, episodes: int, seed: int) -> str:
    """Learns from transitions that Python draws alike everywhere. Returns a digest of choices and tables."""
    draw = random.Random(seed).uniform
    digest = hashlib.sha256()

    def observation() -> list[float]:
        return [draw(-1.1, 1.1), draw(-0.3, 0.3), draw(0.1, 0.7) if draw(0, 1) < 0.9 else -1]

    for episode in range(episodes):
        action = learner.start(observation())
        for _ in range(20):
            action = learner.step(draw(-1, action), observation())
            digest.update(bytes([action]))
        if episode % 2:
            learner.terminate(draw(0, 10))
        else:
            learner.truncate(draw(-1, 1), observation())
    digest.update(learner.values(observation()).tobytes())
    for table in learner.tables:
        if len(set(table.flat)) < 10:
            sys.exit("a table has learned nothing, so there is nothing to compare")
        digest.update(table.tobytes())
    return digest.hexdigest()[:16]


def learn(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, (learner, episodes) in new_learners().items():
        policy = folder / f"{name}-{platform.machine()}.npz"
        first_half = live(learner, episodes, seed=0)
        learner.save(policy)
        policy.with_suffix(".txt").write_text(f"{first_half} {live(learner, episodes, seed=1)}")


def compare(folder: Path) -> None:
    for name, (learner, episodes) in new_learners().items():
        policies = sorted(folder.glob(f"{name}-*.npz"))
        digests = {policy.stem: policy.with_suffix(".txt").read_text() for policy in policies}
        if len(digests) != MACHINES or len(set(digests.values())) != 1:
            sys.exit(f"{MACHINES} machines should agree: {digests}")
        for policy in policies:
            sequel = live(type(learner).load(policy), episodes, seed=1)
            if sequel != digests[policy.stem].split()[1]:
                sys.exit(f"{policy.name} learns on differently on {platform.machine()}")
        print(f"{platform.machine()}: {name} learns on from all {MACHINES} machines' files to {sequel}")


if __name__ == "__main__":
    {"learn": learn, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
