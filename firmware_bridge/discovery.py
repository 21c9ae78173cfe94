"""Finds a board's port, and finds the same board again under whatever name it returns."""

import os
from collections.abc import Callable

from firmware_bridge import diagnosis
from firmware_bridge.messages import BAUD
from firmware_bridge.transport import SerialTransport, Transport, UsbPort, usb_ports

# Arduino's are those in its boards.txt. 99-tlrl.rules lists the same.
UNO_AND_NANO_IDS = {
    *("2341:0001", "2341:0043", "2341:006a", "2341:0243", "2a03:0043"),  # Uno
    *("2341:0062", "2a03:0057"),  # Uno Mini, and the first Uno WiFi
    "0403:6001",  # FT232R, on the Nano
    "1a86:7523",  # CH340, on most clones
}
MEGA_IDS = {
    *("2341:0010", "2341:0042", "2341:0210", "2341:0242", "2a03:0010", "2a03:0042"),  # Mega 2560
    *("2341:003f", "2341:0044", "2a03:003f", "2a03:0044"),  # Mega ADK
}
"""These run ROSArduinoBridge, but not our firmware."""
BOARD_IDS = UNO_AND_NANO_IDS | MEGA_IDS


def serial_port(port: str = "auto", baud: int = BAUD) -> Callable[[], Transport]:
    """A function that opens the port, or raises OSError. "auto" is the one port with a board's USB ID.

    Once it has opened a USB device, it opens that device only, whatever its name is by then.
    """
    board: UsbPort | None = None

    def connect() -> Transport:
        nonlocal board
        listed = usb_ports()
        if board:
            return SerialTransport(_same_board(board, listed), baud)
        device = only_board(listed) if port == "auto" else port
        transport = SerialTransport(device, baud)
        board = next((usb for usb in listed if usb.device == os.path.realpath(device)), None)
        return transport

    return connect


def only_board(listed: list[UsbPort]) -> str:
    boards = [usb for usb in listed if usb.usb_id in BOARD_IDS]
    if len(boards) == 1:
        return boards[0].device
    if boards:
        raise OSError(f"several ports could be the board: {_names(boards)}. Name one in place of 'auto'")
    raise OSError(
        diagnosis.missing(
            f"found no Uno or Nano (or Mega) among the USB serial ports: {_names(listed)}. "
            "Plug it in with a cable that carries data, or name its port in place of 'auto'"
        )
    )


def _same_board(board: UsbPort, listed: list[UsbPort]) -> str:
    alike = [usb for usb in listed if (usb.usb_id, usb.serial_number) == (board.usb_id, board.serial_number)]
    if len(alike) > 1 or not board.serial_number:
        # Clones have no serial number, or share one.
        alike = [usb for usb in alike if usb.socket == board.socket]
    if not alike:
        raise OSError(
            diagnosis.missing(f"the board that was {board.device} is gone: plug it in where it was")
        )
    return alike[0].device


def _names(ports: list[UsbPort]) -> str:
    return ", ".join(f"{usb.device} ({usb.usb_id})" for usb in ports) or "none"
