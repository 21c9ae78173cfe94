"""All that your own task, scene, eye or robot needs. See docs/own-tasks.md."""

from tlrl_embedded.control.manoeuvres import drive, roam, stand, turn
from tlrl_embedded.control.primitives import PRIMITIVES
from tlrl_embedded.control.tracker import Landmark
from tlrl_embedded.learning.spaces import Axis, Layer
from tlrl_embedded.learning.symmetry import Symmetry
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.model.geometry import bearing_of, image_x, wrap
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock
from tlrl_embedded.model.trail import Pose
from tlrl_embedded.model.values import Command, Detection, Reading, Scan, Sighting
from tlrl_embedded.sim.scene import Scene
from tlrl_embedded.tasks.task import FAILED, Places, Task, Velocity
from tlrl_embedded.vision.camera_eye import FrameEye

__all__ = [
    "FAILED",
    "PRIMITIVES",
    "Axis",
    "Clock",
    "Command",
    "Detection",
    "FrameEye",
    "Landmark",
    "Layer",
    "Places",
    "Pose",
    "Profile",
    "Reading",
    "RobotError",
    "Scan",
    "Scene",
    "Sighting",
    "Symmetry",
    "Task",
    "Velocity",
    "bearing_of",
    "drive",
    "image_x",
    "roam",
    "stand",
    "turn",
    "wrap",
]
