"""Refuses to test a stale build, and holds the fixtures that several packages share.

The fixtures import the product late, because a stale extension may not even load.
"""

import os
import re
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
CIMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+cimport|cimport\s+([\w.]+))", re.MULTILINE)


def declarations(source, found):
    """Adds to `found` every .pxd of ours that `source` cimports, directly or not."""
    for names in CIMPORT.findall(source.read_text(encoding="utf-8")):
        relative = "".join(names).replace(".", "/") + ".pxd"
        for pxd in (ROOT / relative, ROOT / "csrc" / relative):
            if pxd.exists() and pxd not in found:
                found.add(pxd)
                declarations(pxd, found)


def sources_of(module):
    stem = ROOT / "csrc" / module.name if module.parent.name == "_core" else module
    own = [path for suffix in (".py", ".pxd", ".pyx") if (path := stem.with_suffix(suffix)).exists()]
    found = set(own)
    for source in own:
        declarations(source, found)
    if module.name == "virtual_board":
        found.update(ROOT.glob("firmware_bridge/firmware/src/*.[ch]"))
    return found


def stale_extensions():
    for package in ("tlrl_embedded", "firmware_bridge"):
        for extension in sorted((ROOT / package).rglob(f"*{EXTENSION_SUFFIXES[0]}")):
            module = extension.with_name(extension.name.partition(".")[0])
            for source in sorted(sources_of(module)):
                if source.stat().st_mtime > extension.stat().st_mtime:
                    yield f"  {extension.relative_to(ROOT)} is older than {source.relative_to(ROOT)}"
                    break


def pytest_sessionstart():
    if os.environ.get("TLRL_ALLOW_STALE") != "1" and (stale := "\n".join(stale_extensions())):
        raise pytest.UsageError(
            f"these tests would run old code:\n{stale}\n"
            "Run `make build`, or set TLRL_ALLOW_STALE=1 to test the extensions as they are."
        )


@pytest.fixture(scope="session")
def make_profile():
    """The default profile, with changes such as `wheels__slip=0`."""
    from tlrl_embedded.tasks.profile_file import FullProfile

    return lambda **changes: FullProfile().updated(
        {k.replace("__", "."): v for k, v in changes.items()}, "test"
    )


@pytest.fixture(scope="session")
def make_scene(make_profile):
    """A scene with a motionless partner, and each robot at the given (x, y, heading[, neck])."""
    from tlrl_embedded.model.trail import Pose
    from tlrl_embedded.sim.scene import Scene

    def make(robot=(0, 0, 0), partner=(-0.5, -0.5, 0), seed=0, kind=Scene, **changes):
        class Staged(kind):
            def place(self):
                return Pose(*(*robot, 0)[:4]), Pose(*(*partner, 0)[:4])

        return Staged(make_profile(**changes), np.random.default_rng(seed))

    return make


@pytest.fixture(scope="session")
def performing():
    """Runs a task's control loop on a scene's robot, and gives the function that performs an action."""
    from tlrl_embedded.control.loop import ControlLoop
    from tlrl_embedded.control.supervisor import Supervisor
    from tlrl_embedded.sim.eye import GeometricEye
    from tlrl_embedded.sim.robot import SimRobot
    from tlrl_embedded.tasks.episode import ticks_in

    @contextmanager
    def run(task, scene):
        world, profile = scene.world, task.profile
        robot, eye = SimRobot(world, world.robot), GeometricEye(world, world.robot)
        supervisor = Supervisor(profile, target=task.target)
        with ControlLoop(profile, robot, eye, scene, supervisor=supervisor, sensed=task.sense) as loop:
            yield lambda action: loop.perform(task.command, action, ticks_in(task.primitive_time, profile))

    return run


@pytest.fixture(scope="session")
def make_reading():
    """A Reading with nothing near, unless told otherwise."""
    from tlrl_embedded.model.values import Reading

    def make(time=0.0, left=0.0, right=0.0, neck=0.0, ir=(0.3,) * 4, beacon=(0.0,) * 3):
        return Reading(time, left, right, neck, ir, beacon, 7.4)

    return make


@pytest.fixture(scope="session")
def trained_predictor(make_profile):
    from tlrl_embedded.tasks.predictor_training import train_predictor

    return train_predictor(make_profile(), seed=0)


@pytest.fixture(scope="session")
def mujoco_platform():
    """Its class. Without the extra or OpenGL the test is skipped, but in CI it fails."""
    try:
        from tlrl_embedded.platforms.mujoco.platform import MujocoPlatform
    except ValueError as lack:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(lack))
    return MujocoPlatform
