"""Nothing is accepted that was not sent, whatever the line does."""

import runpy
from itertools import pairwise
from pathlib import Path

import pytest
from cobs import cobs
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.frames import MAX_BODY, frame
from firmware_bridge.messages import VERSION, Kind, Verdict
from firmware_bridge.session import Session

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def measure():
    return runpy.run_path(Path(__file__).parents[2] / "benchmarks/link.py")["measure"]


def verdict(number):
    return frame(bytes([VERSION, Kind.VERDICT, number]))


def test_both_ends_take_every_clean_frame_and_none_that_was_not_sent(measure):
    for counts in measure(10_000, seed=1).values():
        assert (counts["never_sent"], counts["clean_missed"]) == (0, 0)
        assert 6500 < counts["clean"] < counts["accepted"] < 9000


def test_the_measurement_catches_a_parser_that_skips_the_crc(measure, monkeypatch):
    def lax(stuffed):
        try:
            return cobs.decode(stuffed)[:-4]
        except cobs.DecodeError:
            return b""

    monkeypatch.setattr("firmware_bridge.session.unframe", lax)
    assert measure(1000, seed=1)["telemetry"]["never_sent"] > 10


@quick
@given(st.lists(st.tuples(st.binary(max_size=80), st.integers(0, 255))), st.lists(st.integers(0, 1000)))
def test_frames_amid_junk_come_out_in_order_however_the_stream_is_cut(parts, cuts):
    stream, session = b"".join(junk + verdict(number) for junk, number in parts), Session()
    pieces = [stream[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    replies = [reply for piece in pieces for reply in session.receive(piece)]
    assert replies == [Verdict(number) for _, number in parts]


@quick
@given(st.integers(0, 10), st.integers(0, 10), st.binary(max_size=10))
def test_a_frame_with_any_stretch_replaced_gives_itself_or_nothing(start, length, other):
    data = verdict(7)
    damaged = data[:start] + other + data[start + length :]
    assert Session().receive(damaged + verdict(8)) in ([Verdict(8)], [Verdict(7), Verdict(8)])


@quick
@given(st.sampled_from(list(Kind)), st.binary(min_size=MAX_BODY, max_size=MAX_BODY))
def test_a_sound_frame_of_any_content_and_length_is_parsed_or_counted_as_rejected(kind, fields):
    session = Session()
    stream = b"".join(frame(bytes([VERSION, kind]) + fields[:length]) for length in range(MAX_BODY))
    assert len(session.receive(stream)) + session.rejected == MAX_BODY
    assert session.rejected >= MAX_BODY - 1
