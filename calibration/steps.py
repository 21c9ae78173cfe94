"""The steps that measure a live robot, in the order in which each can rely on those before."""

from collections.abc import Callable
from pathlib import Path

from calibration.fit import Fit
from calibration.infrared import calibrate_ir
from calibration.neck import calibrate_neck
from calibration.person import Person
from calibration.predictor import calibrate_predictor
from calibration.profile_update import current_profile, update_profile
from calibration.wheels import calibrate_wheels
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.platforms.base import Platform

STEPS: dict[str, Callable[[Platform, Person, Profile], Fit]] = {
    "neck": calibrate_neck,
    "ir": calibrate_ir,
    "wheels": calibrate_wheels,
    "predictor": calibrate_predictor,
}


def run_step(name: str, platform: Platform, person: Person, path: Path) -> str:
    """Measure, save to the profile at `path`, and return the report."""
    profile = current_profile(path)
    if name != "ir" and not profile.camera.present:
        raise ValueError(f"the {name} step measures with the camera, and camera.present is false")
    fit = STEPS[name](platform, person, profile)
    if name in ("neck", "wheels") and profile.predictor.weights:
        # Its weights made up for the errors of the old values.
        note = "The stored predictor no longer fits, and was dropped: run `tlrl-calibrate predictor`."
        fit = Fit({**fit.changes, "predictor.weights": []}, f"{fit.report}\n{note}")
    update_profile(path, fit.changes)
    return fit.report
