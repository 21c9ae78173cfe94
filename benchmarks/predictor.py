"""How much of a motionless partner's motion in the image the predictor leaves, on moves it has not met."""

import numpy as np

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.emulated import VirtualPlatform
from tlrl_embedded.platforms.sim import SimPlatform
from tlrl_embedded.tasks.guidance.state import motion_state
from tlrl_embedded.tasks.predictor_training import train_predictor, wander

profile = Profile()
focal = profile.camera.focal
predictor = train_predictor(profile, seed=0)
print("RMS residual / RMS raw motion, for x, cos and sin")
for name, kind in (("sim", SimPlatform), ("virtual", VirtualPlatform)):
    with kind(profile) as platform:
        moves = wander(platform, np.random.default_rng(1))
    raw = [motion_state(after, before, focal) for before, after in moves]
    left = [motion_state(after, predictor.predict(before, after.viewpoint), focal) for before, after in moves]
    shares = np.linalg.norm(left, axis=0) / np.linalg.norm(raw, axis=0)
    print(f"{name:8} {len(moves)} moves  " + "  ".join(f"{share:.3f}" for share in shares))
