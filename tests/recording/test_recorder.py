"""A recording under a slow or full disk, cut short, driven by a person, or not a recording at all."""

import errno
import math
import os
import struct
import sys
import threading
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import zstandard
from mcap.writer import Writer

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.control.callback import Callback, CallbackList
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.model.values import Reading, Sighting
from tlrl_embedded.platforms import base
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.recording import encoder, writer
from tlrl_embedded.recording.messages import DecisionMessage, ImageMessage, TickMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.recorder import Recorder
from tlrl_embedded.recording.replay import open_replay
from tlrl_embedded.recording.teaching import teach
from tlrl_embedded.runs.starting import start_anew
from tlrl_embedded.runs.training import advance
from tlrl_embedded.tasks.config import parse_config

NOISE = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)


def tick(number, frame=None):
    reading = Reading(number / 30, 0, 0, 0, (0.1, 0.2, 0.3, math.inf), (), 7.4)
    return Tick(number / 30, reading, Sighting(number / 30, {}), frame, None)


def guidance(**values):
    return parse_config({"task": "guidance", **values}, "test")


def count(path, kind):
    return sum(1 for _ in Recording(path).messages(kind))


@pytest.fixture
def start(tmp_path, trained_predictor):
    """A recorder in its first episode. What it tells the user is in `told`."""

    def begin(on="hardware", record_mb=None):
        told = []
        made = Recorder(tmp_path, guidance(on=on, record_mb=record_mb), tell=told.append)
        made.told = told
        with guidance().open(trained_predictor) as environment:
            made.on_start(environment)
        made.on_episode_start()
        return made

    return begin


@pytest.mark.skipif(sys.platform != "linux", reason="the privilege is Linux's")
@pytest.mark.parametrize(("on", "asked"), [("hardware", [("recorder", 39)]), ("virtual", [])])
def test_beside_real_motors_it_outranks_other_programs_but_not_the_loop(start, monkeypatch, on, asked):
    calls = []

    def refuse(pid, policy, parameters):
        calls.append((threading.current_thread().name, parameters.sched_priority))
        raise PermissionError

    monkeypatch.setattr(os, "sched_setscheduler", refuse)
    with start(on) as recorder:
        recorder.on_tick(tick(0))
    assert calls == asked
    assert count(recorder.path, TickMessage) == 1


def test_a_stalled_disk_holds_up_no_tick_and_drops_are_counted(start, monkeypatch):
    stalled, freed = threading.Event(), threading.Event()
    monkeypatch.setattr(writer.RecordingWriter, "sync", lambda _: (stalled.set(), freed.wait()))
    monkeypatch.setattr("tlrl_embedded.recording.recorder.MAX_WAITING", 50)
    monkeypatch.setattr("tlrl_embedded.recording.recorder.MAX_WAITING_FRAME_BYTES", 5 * NOISE.nbytes)
    with start() as recorder:
        assert stalled.wait(60)
        for number in range(80):
            recorder.on_tick(tick(number, NOISE.copy()))
        freed.set()
    assert recorder.dropped == {"frames": 75, "ticks": 30, "decisions": 0}
    assert (count(recorder.path, ImageMessage), count(recorder.path, TickMessage)) == (5, 50)
    assert recorder.told[-1].endswith("(left out: frames 75, ticks 30)")
    assert next(Recording(recorder.path).messages(TickMessage)).reading.value() == tick(0).reading


def test_a_failing_disk_ends_only_the_recording(start, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(writer.RecordingWriter, "sync", fail)
    monkeypatch.setattr("tlrl_embedded.recording.recorder.MAX_WAITING", 5)
    with start("sim") as recorder:
        for number in range(50):
            recorder.on_tick(tick(number))
    assert "No space left" in recorder.told[0]
    assert recorder.dropped["ticks"] >= 49


def test_frames_go_first_and_the_folder_keeps_its_budget(start, tmp_path):
    for _ in range(3):
        with start("sim", record_mb=1) as recorder:
            for number in range(200):
                recorder.on_tick(tick(number, NOISE.copy()))
        assert recorder.told[0].startswith("Recording goes on without frames")
        assert count(recorder.path, TickMessage) == 200
    assert 0 < count(tmp_path / "0001.mcap", ImageMessage) < 200
    with start("sim", record_mb=1) as recorder:
        for number in range(10_000):
            recorder.on_tick(tick(number)._replace(reading=Reading(*np.random.rand(4), (0.1,) * 4, (), 7)))
    assert "Recording has stopped" in recorder.told[0]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1_000_000


def test_room_is_left_for_checkpoints(start, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder.shutil, "disk_usage", lambda _: SimpleNamespace(free=499e6))
    with start() as recorder:
        recorder.on_tick(tick(0))
    assert recorder.told == ["Not recording: the disk is nearly full"]
    assert not list(tmp_path.iterdir())


@pytest.fixture
def whole(start, monkeypatch):
    """The bytes of a recording with a chunk for each of its ten ticks."""
    monkeypatch.setattr(encoder, "SYNC_SECONDS", 0)
    with start() as recorder:
        for number in range(10):
            recorder.on_tick(tick(number))
    return recorder.path.read_bytes()


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["killed", "power cut"])
def test_a_recording_cut_anywhere_keeps_all_its_whole_chunks(whole, tmp_path, tail):
    chunk_ends, place = [], 8
    while whole[place] != 0x0F:
        opcode, place = whole[place], place + 9 + int.from_bytes(whole[place + 1 : place + 9], "little")
        if opcode == 0x0C:
            header_end = place
        if opcode == 0x06:
            chunk_ends.append(place)
    assert len(chunk_ends) == 10
    path = tmp_path / "cut.mcap"
    for length in [*range(header_end, chunk_ends[-2], 101), *range(chunk_ends[-2], chunk_ends[-2] + 160)]:
        path.write_bytes(whole[:length] + tail)
        recording = Recording(path)
        assert len(list(recording.messages())) == sum(end <= length for end in chunk_ends)
        assert recording.cut_short
    path.write_bytes(whole[: header_end - 1])
    with pytest.raises(ValueError, match="cut short before"):
        Recording(path)


def chunk(claimed, data):
    body = struct.pack("<QQQII4sQ", 0, 0, claimed, 0, 4, b"zstd", len(data)) + data
    return struct.pack("<BQ", 6, len(body)) + body


def test_foreign_newer_and_swollen_files_are_refused_in_little_memory(whole, tmp_path):
    foreign = Writer(str(path := tmp_path / "other.mcap"))
    foreign.start()
    foreign.finish()
    header = whole[: whole.index(b"zstd") - 41]
    bomb = zstandard.compress(bytes(2**26))
    cases = [
        (b"episode,steps\n", "no MCAP file"),
        (path.read_bytes(), "did not record"),
        (whole.replace(b"version\1\0\0\0001", b"version\1\0\0\0002"), "upgrade"),
        (header + struct.pack("<BQ", 6, 2**40), "too large"),
        (header + chunk(2**26, bomb), "would unpack"),
        (header + chunk(100, bomb), "not what its header says"),
    ]
    tracemalloc.start()
    try:
        for data, cause in cases:
            path.write_bytes(data)
            with pytest.raises(ValueError, match=cause):
                list(Recording(path).messages())
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def train_with(policy, *callbacks, arbiter=None):
    options = RunOptions(CallbackList(callbacks), arbiter)
    with policy.config.open(policy.predictor, options) as environment:
        options.callbacks.on_start(environment)
        advance(policy, environment, math.inf, options.callbacks)


class Person(Callback):
    """Holds two keys in turn, lets go in the middle of a primitive, and presses `bad` for two moves."""

    def __init__(self, arbiter):
        self.arbiter, self.ticks = arbiter, 0

    def on_tick(self, tick):
        self.ticks += 1
        self.arbiter.hold(0, [None, 1, 2, None][self.ticks // 40 % 4], 0)
        if self.ticks in (45, 119):  # in a whole move, and in one that is then cut short
            self.arbiter.presses.open = True
            self.arbiter.reward(-1, 0)


@pytest.mark.parametrize("by_hand", [True, False], ids=["driving", "taking over"])
def test_a_persons_driving_replays_and_teaches(tmp_path, monkeypatch, by_hand):
    monkeypatch.setattr(base, "PacedClock", lambda clock: clock)
    [policy] = start_anew(guidance(episodes=1, tuning={"time_limit": 10}))
    arbiter = Arbiter(by_hand, lambda: 0)
    with Recorder(tmp_path, policy.config, None if by_hand else policy, learning=True) as recorder:
        train_with(policy, Person(arbiter), recorder, arbiter=arbiter)
    decisions = list(Recording(recorder.path).messages(DecisionMessage))
    assert any(decision.after_break for decision in decisions)
    assert sum(decision.added_reward for decision in decisions) == -2
    with open_replay(Recording(recorder.path)) as replay:
        found = replay.run().sightings
    assert (found.decisions, found.states_differ, found.differences) == (len(decisions) - 1, 0, [])
    [pupil] = start_anew(policy.config)
    assert teach([pupil], [recorder.path]) == policy.history["steps"][0]
    for decision in decisions:
        learned, taught = (p.learner.values(decision.observation) for p in (policy, pupil))
        assert taught == pytest.approx(learned)


def test_decisions_after_a_gap_are_not_judged(tmp_path, monkeypatch):
    write = encoder.Encoder.write
    monkeypatch.setattr(encoder.Encoder, "write", lambda self, e: e[:2] == (1, 20) or write(self, e))
    [policy] = start_anew(guidance(episodes=2, tuning={"time_limit": 3}))
    with Recorder(tmp_path, policy.config, policy, learning=True) as recorder:
        train_with(policy, recorder)
    with open_replay(Recording(recorder.path)) as replay:
        found = replay.run()
    assert (found.unchecked, found.sightings.decisions, found.sightings.differences) == (4, 8, [])
