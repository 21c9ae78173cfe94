"""Bad input raises ValueError or OSError; trouble while running raises RobotError."""


class RobotError(RuntimeError):
    """The robot, its link or its camera failed while running."""
