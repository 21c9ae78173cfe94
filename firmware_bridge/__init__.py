"""Talks to a robot's microcontroller over a serial link, in raw counts. See docs/bridge.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firmware_bridge.board import Board as Board
    from firmware_bridge.board import BoardError as BoardError
    from firmware_bridge.discovery import serial_port as serial_port
    from firmware_bridge.messages import Blocked as Blocked
    from firmware_bridge.messages import Config as Config
    from firmware_bridge.messages import Description as Description
    from firmware_bridge.messages import Fault as Fault
    from firmware_bridge.messages import State as State
    from firmware_bridge.messages import Telemetry as Telemetry
    from firmware_bridge.transport import SerialTransport as SerialTransport
    from firmware_bridge.transport import Transport as Transport

# Imported on first use, because every pytest run imports this package for its plugin.
_HOMES = {
    "Blocked": "messages",
    "Board": "board",
    "BoardError": "board",
    "Config": "messages",
    "Description": "messages",
    "Fault": "messages",
    "SerialTransport": "transport",
    "State": "messages",
    "Telemetry": "messages",
    "Transport": "transport",
    "serial_port": "discovery",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
