"""How much of a motionless agent's motion in the image the predictor leaves, on moves it has not met."""

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.backends import SimBackend, VirtualBackend
from tlrl_embedded.runs.predictor_training import train_predictor, wander
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.guidance_state import motion_state

profile = Profile()
focal = profile.camera.focal
predictor = train_predictor(profile, seed=0)
print("RMS residual / RMS raw motion, for x, cos and sin")
for name, backend in (("sim", SimBackend), ("virtual", VirtualBackend)):
    moves = wander(profile, backend(profile, Scene), np.random.default_rng(1))
    raw = [motion_state(after, before, focal) for before, after in moves]
    left = [motion_state(after, predictor.predict(before, after.viewpoint), focal) for before, after in moves]
    shares = np.linalg.norm(left, axis=0) / np.linalg.norm(raw, axis=0)
    print(f"{name:8} {len(moves)} moves  " + "  ".join(f"{share:.3f}" for share in shares))
