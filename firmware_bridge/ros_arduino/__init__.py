"""Drives a board that runs the ROSArduinoBridge firmware, in raw counts. See docs/ros-arduino-bridge.md."""

from firmware_bridge.ros_arduino.board import RosBoard
from firmware_bridge.ros_arduino.survey import Pins, Sample

__all__ = ["Pins", "RosBoard", "Sample"]
