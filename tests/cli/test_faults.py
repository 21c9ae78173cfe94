"""Faults on an emulated board, in its own time."""

import json
import math
import tomllib
from pathlib import Path

import pytest

from firmware_bridge.emulators.faults import FaultyLink
from tlrl_embedded.control.serial_robot import SerialRobot

QUICK = "--on virtual --set camera.rate=10 --set camera.width=80 --set camera.height=60"
TRAIN = f"train guidance --method two-layer {QUICK} --out run"


class Pins:
    """Watches the motor pins. After a fault they may be on only once the host has recovered, then driven."""

    def __init__(self, monkeypatch):
        self.time, self.off_by, self.faulted = 0.0, 0.0, False
        self.driven = self.unasked = 0.0
        self.press_at = math.inf
        for owner, name in [(FaultyLink, name) for name in ("advance", "reboot", "unplug")] + [
            (SerialRobot, name) for name in ("send", "stop", "recover")
        ]:
            monkeypatch.setattr(owner, name, self.following(getattr(owner, name), getattr(self, name)))

    @staticmethod
    def following(method, note):
        def call(*arguments):
            answer = method(*arguments)
            note(*arguments)
            return answer

        return call

    def advance(self, link, microseconds):
        self.link = link
        self.time += microseconds / 1e6
        link.set_stop_pin(self.press_at < self.time < self.press_at + 0.05)
        if any(link.duty):
            self.driven += microseconds / 1e6
            self.unasked += microseconds / 1e6 * (self.time > self.off_by)

    def reboot(self, link):
        self.faulted, self.off_by = True, 0.0

    def unplug(self, link, seconds):
        self.faulted, self.off_by = True, min(self.off_by, self.time + 0.25)

    def send(self, robot, command):
        self.off_by = self.off_by if self.faulted else math.inf

    def stop(self, robot):
        self.off_by = min(self.off_by, self.time + 0.25 * self.faulted)

    def recover(self, robot):
        self.faulted = False


@pytest.fixture
def pins(monkeypatch):
    return Pins(monkeypatch)


def summary():
    return json.loads(Path("run/summary.json").read_text())


def test_a_run_survives_a_hundred_reboots_and_unplugs_and_never_moves_unasked(tlrl, rows, pins):
    result = tlrl(f"{TRAIN} --episodes 110 --rearm --reboot-every 4 --unplug-every 4")
    assert len(rows("run")) == 110
    assert summary()["faults"] >= 100
    assert result.stderr.count("Re-arming after a fault") >= 100
    assert min(pins.link.counts.reboots, pins.link.counts.unplugs) >= 50
    assert summary()["link"]["reconnects"] >= 100
    assert pins.driven > 100
    assert pins.unasked == 0


@pytest.mark.parametrize("fault", ["--reboot-every 3", "--unplug-every 3"])
def test_without_rearm_a_fault_gets_its_row_and_ends_the_run(tlrl, rows, pins, fault):
    result = tlrl(f"{TRAIN} --episodes 5 {fault}", status=1)
    assert result.stderr.splitlines()[-1].startswith("Error: the ")
    [row] = rows("run")
    assert (row["success"], summary()["faults"], pins.unasked) == ("0", 1, 0)
    assert 0 < float(row["seconds"]) < 30


def test_rearm_is_neither_stored_nor_inherited(tlrl, rows):
    tlrl(f"{TRAIN} --episodes 2 --rearm --reboot-every 3")
    assert "rearm" not in Path("run/config.toml").read_text()
    tlrl("train guidance --resume --episodes 9 --reboot-every 3 --out run", status=1)
    assert len(rows("run")) == 3
    tlrl("run run/policy.npz --on virtual --episodes 2 --reboot-every 3", status=1)
    output = tlrl("run run/policy.npz --on virtual --episodes 2 --reboot-every 3 --rearm --json").stdout
    assert json.loads(output)["faults"] == 2


def test_the_stop_pin_ends_a_run_even_under_rearm(tlrl, rows, pins):
    pins.press_at = 1.0
    assert "stop pin" in tlrl(f"{TRAIN} --episodes 5 --rearm", status=1).stderr.splitlines()[-1]
    assert len(rows("run")) == 1
    assert pins.driven < 1.02


def test_a_noisy_link_causes_no_fault_and_is_counted(tlrl):
    line = "train guidance --method scripted --on virtual --episodes 1 --set time_limit=3 --out run"
    tlrl(f"{line} --loss 0.05 --corruption 0.05 --delay 0.01")
    link = summary()["link"]
    assert summary()["faults"] == 0
    assert 5 < link["crc_errors"] < link["lost_telemetry"] < 60
    assert link["round_trip_min_ms"] >= 20
    assert "late" not in summary()["latency_ms"]
    assert tomllib.loads(Path("run/config.toml").read_text())["versions"]["firmware"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--loss 0.1", "need an emulated board"),
        ("--on virtual --loss 2", "from 0 to 1"),
        ("--on virtual --loss 0.1 --seeds 2", "--seeds"),
    ],
)
def test_faults_that_cannot_be_injected_are_refused(refused, options, message):
    assert message in refused(f"train guidance {options} --out run")
    assert not Path("run").exists()
