"""An eye that finds upright ArUco markers of the 4x4 dictionary. To use it, put this in robot.toml:

[camera]
eye = "aruco_eye.py:ArucoEye"
"""

import math

import cv2
import numpy as np

from tlrl_embedded.toolkit import Detection, FrameEye, Sighting, image_x, wrap

NAMES = {0: "agent", 1: "cage", 2: "dock"}
SIDE = 0.06  # Metres across the black square.
CORNERS = SIDE / 2 * np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)])


class ArucoEye(FrameEye):
    def __init__(self, profile, clock):
        super().__init__(profile, clock)
        parameters = cv2.aruco.DetectorParameters()
        parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
        self.markers = cv2.aruco.ArucoDetector(dictionary, parameters)

    def detect(self, frame, time):
        outlines, ids, _ = self.markers.detectMarkers(frame)
        markers = zip(() if ids is None else ids.ravel(), outlines, strict=True)
        return Sighting(time, {NAMES[n]: self.locate(outline, frame) for n, outline in markers if n in NAMES})

    def locate(self, outline, frame):
        height, width = frame.shape[:2]
        focal = self.profile.camera.focal
        lens = np.array(
            [(focal * width, 0, (width - 1) / 2), (0, focal * width, (height - 1) / 2), (0, 0, 1)]
        )
        _, turn, place = cv2.solvePnP(
            CORNERS, outline.reshape(4, 2), lens, None, flags=cv2.SOLVEPNP_IPPE_SQUARE
        )
        right, _, ahead = place.ravel()
        bearing = math.atan2(-right, ahead)
        # The marker is on the object's back, so the object heads against the marker's normal.
        normal = cv2.Rodrigues(turn)[0][:, 2]
        heading = math.atan2(normal[0], -normal[2])
        return Detection(image_x(bearing, focal), math.hypot(right, ahead), wrap(heading - bearing))
