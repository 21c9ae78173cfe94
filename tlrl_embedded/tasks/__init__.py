"""The tasks, and the tables of them and of the methods. A row is imported when it is first used."""

TASKS = {
    "approach": f"{__name__}.approach.config:ApproachConfig",
    "guidance": f"{__name__}.guidance.task:GuidanceConfig",
    "following": f"{__name__}.following.task:FollowingConfig",
    "capture": f"{__name__}.capture.environment:CaptureConfig",
    "pursuit": f"{__name__}.pursuit.config:PursuitConfig",
    "gym:ID": f"{__name__}.gym.config:GymConfig",
    "file.py:Class": f"{__name__}.user_task:UserTaskConfig",
}
METHODS = {
    "efficient": "tlrl_embedded.learning.methods:Efficient",
    "two-layer": "tlrl_embedded.learning.methods:TwoLayer",
    "sarsa1": "tlrl_embedded.learning.methods:SmallestLayer",
    "sarsa2": "tlrl_embedded.learning.methods:LargestLayer",
    "random": "tlrl_embedded.learning.methods:Random",
    "scripted": "tlrl_embedded.learning.methods:Scripted",
}
"""Those for a task that one agent plays."""
ROBOT_METHODS = {
    "model": f"{__name__}.methods.model:Model",
    "residual": f"{__name__}.methods.residual:Residual",
    "controller": f"{__name__}.methods.residual:Controller",
}
"""Those that need a robot, and meet its task through an adapter."""
DEFAULT_METHOD = "efficient"
"""For a task that names no other. It takes a task's own axes and actions."""
SHOWCASE = "guidance"
"""The task of the commands that need one, and are given none."""
