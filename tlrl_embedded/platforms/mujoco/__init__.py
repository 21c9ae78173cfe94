"""`--on mujoco`: MuJoCo's physics and pictures in place of ours, behind the real firmware and vision.

It is there to catch the simulator's mistakes, so it takes nothing from `sim` but a scene and its state.
"""

import os
import sys
import warnings
from importlib.util import find_spec

if find_spec("mujoco") is None:
    raise ValueError("`on=\"mujoco\"` needs MuJoCo: pip install 'tlrl-embedded[mujoco]'")

# MuJoCo picks its OpenGL back end as it is imported. This one needs no display and no GPU.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "osmesa")

try:
    import mujoco

    with warnings.catch_warnings(action="ignore"):
        mujoco.Renderer(mujoco.MjSpec().compile(), 1, 1).close()
except Exception as error:  # Each back end fails in a way of its own.
    raise ValueError(
        f"MuJoCo cannot draw with MUJOCO_GL={os.environ.get('MUJOCO_GL', '')}: install OSMesa "
        f"(apt install libosmesa6) and unset MUJOCO_GL, or set it to egl for a GPU ({error})"
    ) from error
