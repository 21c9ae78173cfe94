"""Checks a robot from the computer outwards, and says how to mend what is wrong."""

import math
from collections.abc import Iterator

from tlrl_embedded.doctor import computer, motion
from tlrl_embedded.doctor.board import check_board, sensor_checks
from tlrl_embedded.doctor.camera import check_camera
from tlrl_embedded.doctor.finding import Finding, skipped
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.platforms.base import Platform
from tlrl_embedded.sim.scene import Scene

__all__ = ["FacingTheMarkers", "Finding", "check_computer", "check_robot"]


class FacingTheMarkers(Scene):
    """Stands a simulated robot as a person is asked to stand a real one."""

    def place(self) -> tuple[Pose, Pose]:
        reach, ahead = self.profile.arena.size / 6, math.pi / 2
        return Pose(0.0, -reach, ahead, 0.0), Pose(0.0, reach, ahead, 0.0)


def check_computer(profile: Profile) -> list[Finding]:
    return [computer.versions(), computer.permissions(profile), computer.real_time()]


def check_robot(profile: Profile, platform: Platform, move: bool = False) -> Iterator[Finding]:
    """A finding for every check, as it is made. Only with `move` is the board ever armed."""
    statuses: dict[str, str] = {}
    for check in check_board, check_camera:
        for finding in check(profile, platform):
            statuses[finding.check] = finding.status
            yield finding

    def sound(*checks: str) -> bool:
        return all(statuses[check] != "failed" for check in checks)

    if not move:
        yield from skipped("needs --move", *motion.CHECKS)
    elif not sound("port", "firmware", "stop pin", "link", "round trip"):
        yield from skipped("needs a working board", *motion.CHECKS)
    else:
        sees = statuses["markers"] in ("ok", "warning") and sound("frame rate", "frame age")
        may_drive = sound("battery", "IR", *sensor_checks(profile))
        yield from motion.check_motion(profile, platform, sees, may_drive)
