"""Talks to a robot's microcontroller over a serial link, in raw counts. See docs/protocol.md."""

from firmware_bridge.board import Board, BoardError
from firmware_bridge.messages import Config, Description, Fault, State, Telemetry
from firmware_bridge.transport import SerialTransport, Transport

__all__ = [
    "Board",
    "BoardError",
    "Config",
    "Description",
    "Fault",
    "SerialTransport",
    "State",
    "Telemetry",
    "Transport",
]
