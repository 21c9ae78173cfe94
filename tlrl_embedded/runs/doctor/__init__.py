"""Checks a robot from the computer outwards, and says how to mend what is wrong."""

from collections.abc import Iterator

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.runs.doctor import computer, motion
from tlrl_embedded.runs.doctor.board import check_board
from tlrl_embedded.runs.doctor.camera import check_camera
from tlrl_embedded.runs.doctor.finding import Finding, skipped
from tlrl_embedded.runs.workshop import Workshop

__all__ = ["Finding", "check_computer", "check_robot"]


def check_computer(profile: Profile) -> list[Finding]:
    return [computer.versions(), computer.permissions(profile), computer.real_time()]


def check_robot(profile: Profile, workshop: Workshop, move: bool = False) -> Iterator[Finding]:
    """A finding for every check, as it is made. Only with `move` is the board ever armed."""
    statuses: dict[str, str] = {}
    for check in check_board, check_camera:
        for finding in check(profile, workshop):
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
        yield from motion.check_motion(profile, workshop, sees, may_drive=sound("battery", "IR"))
