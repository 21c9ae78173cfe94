"""Bad input raises ValueError or OSError; trouble while running raises RobotError."""


class RobotError(RuntimeError):
    """The robot, its link or its camera failed while running.

    It is `recoverable` if the robot may start again without a person, as after a reboot or a lost link.
    """

    def __init__(self, message: object, recoverable: bool = False) -> None:
        super().__init__(message)
        self.recoverable = recoverable
