"""Picks the driver for a profile's real board, or an emulator of the project's firmware."""

from firmware_bridge import messages, serial_port
from firmware_bridge.emulators import EmulatedBoard
from firmware_bridge.emulators.virtual_board import VirtualBoard
from firmware_bridge.ros_arduino import wire
from tlrl_embedded.control.ros_robot import RosRobot
from tlrl_embedded.control.serial_robot import SerialRobot
from tlrl_embedded.model.choices import Where
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.model.protocols import Clock

Driver = SerialRobot | RosRobot


def driver(profile: Profile, clock: Clock, beacon: bool = False) -> Driver:
    """With `beacon`, it is a follower's, and reads the receivers too."""
    board = profile.board
    if board.protocol == "ros_arduino_bridge":
        if beacon:
            raise ValueError("a follower's beacon receivers need our firmware; leave out board.protocol")
        return RosRobot(serial_port(board.port, board.baud or wire.BAUD), profile, clock)
    return SerialRobot(serial_port(board.port, board.baud or messages.BAUD), profile, clock, beacon)


def emulator(kind: Where) -> EmulatedBoard:
    if kind == "avr":
        from firmware_bridge.emulators.avr import AvrBoard

        return AvrBoard()
    return VirtualBoard()
