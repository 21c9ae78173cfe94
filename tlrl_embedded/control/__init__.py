"""The control loop, its clock, its safety reflex and the serial robot."""
