"""The control loop, and all that stands between a task and the motors."""
