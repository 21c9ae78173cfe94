"""Turns the wheels forward for a second, with firmware_bridge alone. Lift the robot first.

Run `python examples/drive_board.py [PORT]`. `tlrl emulate` prints a port to try it on.
"""

import sys

from firmware_bridge import Board, Config, serial_port

port = sys.argv[1] if len(sys.argv) > 1 else "auto"
with Board(serial_port(port), Config(top_speed=2450, dead_band=1200, lag_ms=60, max_speed=1750)) as board:
    for _ in range(50):
        board.drive(left=700, right=700, neck_us=1500)
        board.wait(0.02)
print("ticks:", *board.travel)
print(board.statistics())
