"""A live page for a run: what the robot senses and values, a stop button, and keys to drive it.

The web server is a process of its own (`server`), so no client shares the control loop's interpreter.
"""

DEFAULT_PORT = 8750
