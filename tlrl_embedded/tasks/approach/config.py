"""A run of approach: its defaults, its room, and the settings under which it cannot succeed."""

from typing import Self

from pydantic import model_validator

from tlrl_embedded.model.profile import Profile
from tlrl_embedded.tasks.approach.task import Approach
from tlrl_embedded.tasks.caution import check_gap
from tlrl_embedded.tasks.config import Episodes
from tlrl_embedded.tasks.profile_file import FullProfile
from tlrl_embedded.tasks.robot_config import RobotConfig

ROOM = 3.25
"""Its side, over the farthest that the two start apart."""


class ApproachConfig(RobotConfig):
    task_class = Approach
    default_method = "residual"
    default_episodes = Episodes(few=50, many=1000, evaluation=100)

    def staged_profile(self) -> Profile:
        return in_a_room(self.robot)

    @model_validator(mode="after")
    def _can_succeed(self) -> Self:
        goal = self.robot.approach
        check_gap(self.robot, goal.distance - goal.tolerance, "approach.distance, less its tolerance,")
        # A time limit that was cut short for a trial is no mistake.
        if goal.hold >= max(self.tuning.get("time_limit", 0.0), Approach.time_limit):
            raise ValueError(f"approach.hold of {goal.hold:g} s needs a longer episode; set time_limit")
        return self


def in_a_room(profile: FullProfile) -> FullProfile:
    """With the arena grown, if need be, to leave room for a walk."""
    side = ROOM * (max(profile.approach.starting_gaps) + 2 * profile.body.radius)
    return profile.updated({"arena.size": max(profile.arena.size, side)}, "approach")
