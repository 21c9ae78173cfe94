"""Finds which motors and encoders are wired backwards, with the wheels in the air."""

from calibration.fit import Fit, PoorFit
from calibration.moves import TICK, connected
from calibration.person import SIDES, Person, Side, get_permission
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.values import Command
from tlrl_embedded.platforms.base import Platform

ORIGIN = "the wheels' directions"
SECONDS = 1.5
ENCODER_SECONDS = 1.0
"""Less than the supervisor allows a wheel that does not count, since this step can say more about it."""
TELLING_TRAVEL = 0.005
"""Metres that show an encoder's direction, well before the board would take a backward one for a fault."""


def one_wheel(side: Side, speed: float) -> tuple[float, float]:
    return (speed, 0.0) if side == "left" else (0.0, speed)


def find_directions(platform: Platform, person: Person, profile: Profile) -> Fit:
    person.lift()
    get_permission(person, "Each wheel will turn in the air, the left one first. Watch which way.")
    changes: dict[str, bool] = {}
    for side in SIDES:
        changes[f"wheels.{side}.motor_reversed"] = _motor_is_reversed(platform, person, profile, side)
        if profile.wheels.encoders:
            known = profile.updated(changes, ORIGIN)
            changes[f"wheels.{side}.encoder_reversed"] = _encoder_is_reversed(platform, known, side)
    backwards = [key.split(".", 1)[1].removesuffix("_reversed") for key, value in changes.items() if value]
    return Fit(changes, f"Wired backwards: {', '.join(backwards).replace('.', ' ') or 'nothing'}.")


def _motor_is_reversed(platform: Platform, person: Person, profile: Profile, side: Side) -> bool:
    plain = profile.updated({"wheels.encoders": False, f"wheels.{side}.motor_reversed": False}, ORIGIN)
    with connected(platform, plain, camera=False) as robot:
        robot.pulse(*one_wheel(side, profile.wheels.cruise_speed), SECONDS)
    turning = person.saw_turning(side)
    if turning == "still":
        raise PoorFit(
            f"the {side} wheel did not turn: if the other one did, swap the motors' connectors; "
            "if neither did, check the motors' supply, or raise wheels.dead_band"
        )
    return turning == "backward"


def _encoder_is_reversed(platform: Platform, profile: Profile, side: Side) -> bool:
    plain = profile.updated({f"wheels.{side}.encoder_reversed": False}, ORIGIN)
    forward = Command(*one_wheel(side, profile.wheels.cruise_speed / 2), 0.0)
    with connected(platform, plain, camera=False) as robot:
        start = robot.readings[-1]
        for _ in range(round(ENCODER_SECONDS / TICK)):
            reading = robot.hold(forward, TICK)
            travel = {name: getattr(reading, name) - getattr(start, name) for name in SIDES}
            if abs(travel[side]) > TELLING_TRAVEL:
                return bool(travel[side] < 0)
            if max(map(abs, travel.values())) > TELLING_TRAVEL:
                raise PoorFit(f"the {side} wheel turns the other encoder: swap the encoders' connectors")
    raise PoorFit(
        f"the {side} encoder does not count: check its wires, or set wheels.encoders = false if there is none"
    )
