"""Finding the board, among ptys that pose as USB devices."""

import re
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from firmware_bridge import diagnosis, discovery, flashing, serial_port, transport
from firmware_bridge.emulators.pty import Pty

UNO, CLONE, LIDAR = (0x2341, 0x0043), (0x1A86, 0x7523), (0x10C4, 0xEA60)
MEGA = 0x2341, 0x0042
BOARDS_TXT = flashing.DEBIAN_HARDWARE / "arduino/avr/boards.txt"


@pytest.fixture
def usb(monkeypatch):
    class Usb:
        def __init__(self, stack):
            self.stack, self.listed, self.opened = stack, [], []

        def plug(self, ids, serial_number=None, socket="1-1"):
            info = ListPortInfo(self.stack.enter_context(Pty()).path)
            (info.vid, info.pid), info.serial_number, info.location = ids, serial_number, socket
            self.listed.append(info)
            return info.device

        def open(self, device, baud):
            self.opened.append(device)
            return self.stack.enter_context(closing(transport.SerialTransport(device, baud)))

    with ExitStack() as stack:
        usb = Usb(stack)
        monkeypatch.setattr(list_ports, "comports", lambda: usb.listed)
        monkeypatch.setattr(discovery, "SerialTransport", usb.open)
        yield usb


def test_auto_opens_the_board_and_nothing_else(usb):
    usb.plug((None, None))
    usb.plug(LIDAR)
    uno = usb.plug(UNO)
    serial_port("auto")()
    assert usb.opened == [uno]


@pytest.mark.parametrize("ids", [(0x2341, 0x006A), (0x2341, 0x0062), MEGA])
def test_auto_finds_arduinos_other_boards(usb, ids):
    board = usb.plug(ids)
    serial_port()()
    assert usb.opened == [board]


@pytest.mark.skipif(not BOARDS_TXT.exists(), reason="needs Debian's arduino-core-avr")
def test_every_uno_and_mega_in_boards_txt_is_known():
    found = re.findall(r"^(uno|mega)\w*\.vid\.\d=0x(\w+)\n\w+\.pid\.\d=0x(\w+)", BOARDS_TXT.read_text(), re.M)
    assert len(found) >= 15
    for kind, vendor, product in found:
        known = discovery.MEGA_IDS if kind == "mega" else discovery.UNO_AND_NANO_IDS
        assert f"{vendor}:{product}".lower() in known


def test_a_mega_is_never_flashed(usb, monkeypatch):
    monkeypatch.setattr(flashing, "_upload_command", lambda *_: ["true"])
    mega = usb.plug(MEGA)
    for port in "auto", mega:
        with pytest.raises(ValueError, match="is an Arduino Mega"):
            flashing.upload(Path("image.hex"), "uno", port)
    uno = usb.plug(UNO)
    assert flashing.upload(Path("image.hex"), "uno") == uno


def test_auto_lists_what_it_saw_if_there_is_no_board_or_several(usb):
    with pytest.raises(OSError, match=r"no Uno or Nano .*: none"):
        serial_port()()
    lidar = usb.plug(LIDAR)
    with pytest.raises(OSError, match=rf"no Uno or Nano .*{lidar} \(10c4:ea60\)"):
        serial_port()()
    boards = usb.plug(UNO), usb.plug(CLONE)
    with pytest.raises(OSError, match="several") as caught:
        serial_port()()
    assert all(board in str(caught.value) for board in boards)
    assert usb.opened == []


@pytest.mark.parametrize("named", ["auto", "device", "link"])
@pytest.mark.parametrize(
    ("board", "other", "returned"),
    [
        ((UNO, "A", "1-1"), (UNO, "B", "1-1"), (UNO, "A", "1-2")),
        ((CLONE, None, "1-1"), (CLONE, None, "1-2"), (CLONE, None, "1-1")),
    ],
)
def test_the_same_board_is_found_under_a_new_name(usb, tmp_path, named, board, other, returned):
    first = usb.plug(*board)
    (tmp_path / "by-id").symlink_to(first)
    connect = serial_port({"auto": "auto", "device": first, "link": str(tmp_path / "by-id")}[named])
    connect().close()
    usb.listed.clear()
    usb.plug(*other)
    with pytest.raises(OSError, match=f"was {first} is gone"):
        connect()
    second = usb.plug(*returned)
    connect()
    assert usb.opened[1:] == [second]


def test_clones_that_share_a_serial_number_are_told_apart_by_socket(usb):
    usb.plug(CLONE, "0001", "1-1")
    mine = usb.plug(CLONE, "0001", "1-2")
    connect = serial_port(mine)
    connect().close()
    connect()
    assert usb.opened == [mine, mine]


def test_an_unplug_during_the_listing_is_an_oserror(monkeypatch):
    monkeypatch.setattr(list_ports, "comports", lambda: int(None, 16))
    with pytest.raises(OSError, match="try again"):
        serial_port()()


def test_the_udev_rule_covers_every_board_that_auto_finds():
    ids = re.findall(r'idVendor}=="(\w+)", ATTRS{idProduct}=="(\w+)"', diagnosis.UDEV_RULE.read_text())
    assert set(map(":".join, ids)) == discovery.BOARD_IDS
