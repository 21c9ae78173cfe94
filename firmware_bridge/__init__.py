"""Talks to a robot's microcontroller over a serial link, in raw counts. See docs/bridge.md."""

from firmware_bridge.board import Board, BoardError
from firmware_bridge.discovery import serial_port
from firmware_bridge.messages import Blocked, Config, Description, Fault, State, Telemetry
from firmware_bridge.transport import SerialTransport, Transport

__all__ = [
    "Blocked",
    "Board",
    "BoardError",
    "Config",
    "Description",
    "Fault",
    "SerialTransport",
    "State",
    "Telemetry",
    "Transport",
    "serial_port",
]
