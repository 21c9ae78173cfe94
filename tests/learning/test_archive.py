import gc
import io
import json
import os
import struct
import tracemalloc
import weakref
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from tlrl_embedded.learning.archive import MAX_BYTES, Archive, read_archive, write_archive, zip_members

SAMPLE = Archive(
    {"task": "誘導", "version": 99, "nested": {"third": 1 / 3, "none": None}},
    {
        "a/b": np.arange(6.0).reshape(2, 3).T,
        "empty": np.zeros((0, 2), np.int8),
        "rows": np.array([(1, True)], [("steps", "i4"), ("success", "?")]),
    },
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy"


def content(archive):
    return archive.header, {name: (a.dtype, a.shape, a.tobytes()) for name, a in archive.arrays.items()}


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def npy_claiming(shape):
    stream = io.BytesIO()
    npy.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def forge(path, member=None, compression=zipfile.ZIP_DEFLATED, **changes):
    envelope = {"format": "tlrl-embedded", "version": 1, "arrays": ["last"], "content": {}} | changes
    with zipfile.ZipFile(path, "w", compression) as bundle:
        bundle.writestr("header.npy", npy_bytes(json.dumps(envelope).encode()))
        bundle.writestr("last.npy", member or npy_bytes(np.ones(2)))


def claim_size(path, size):
    """Rewrites the last member's uncompressed size in the zip's directory."""
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(data)


def assert_refused_cheaply(path, match):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"cannot load .*policy: .*{match}"):
            read_archive(path)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_what_is_written_is_read_back(path):
    write_archive(path, SAMPLE)
    assert content(read_archive(path)) == content(SAMPLE)


def test_numpy_alone_opens_the_file(path):
    write_archive(path, SAMPLE)
    with np.load(path, allow_pickle=False) as file:
        envelope = json.loads(file["header"].item())
        assert file["a/b"].tolist() == [[0, 3], [1, 4], [2, 5]]
    assert envelope == {
        "format": "tlrl-embedded",
        "version": 1,
        "arrays": ["a/b", "empty", "rows"],
        "content": SAMPLE.header,
    }


def test_a_file_made_to_the_documented_format_is_read(path):
    forge(path, content={"task": "capture"})
    assert content(read_archive(path)) == content(Archive({"task": "capture"}, {"last": np.ones(2)}))


def test_every_truncation_is_refused(path):
    write_archive(path, SAMPLE)
    for length in reversed(range(path.stat().st_size)):
        os.truncate(path, length)
        with pytest.raises(ValueError, match="cut short"):
            read_archive(path)


@pytest.mark.parametrize("flip", [0x01, 0xFF])
def test_no_damaged_byte_changes_what_is_read(path, flip):
    write_archive(path, SAMPLE)
    whole, refused = path.read_bytes(), 0
    for at in range(len(whole)):
        with path.open("r+b") as file:
            file.write(whole[:at] + bytes([whole[at] ^ flip]) + whole[at + 1 :])
        try:
            loaded = read_archive(path)
        except ValueError:
            refused += 1
        else:
            assert content(loaded) == content(SAMPLE)
    assert refused > len(whole) / 2


def test_another_program_s_npz_is_refused(path):
    with path.open("wb") as file:
        np.savez(file, weights=np.ones(3))
    assert_refused_cheaply(path, "not a tlrl-embedded policy")


@pytest.mark.parametrize(
    ("forgery", "match"),
    [
        ({"format": "other"}, "header is not that of"),
        ({"content": []}, "header is not that of"),
        ({"version": 2}, "version 2.*upgrade"),
        ({"content": {"padding": " " * 2**22}}, "limit is 4 MiB"),
        ({"member": npy_bytes(np.array([print], object))}, "no pickle"),
        ({"member": npy_claiming((2**40,))}, "does not hold the shape"),
        ({"member": npy_claiming((0, 2**70))}, "does not hold the shape"),
        ({"member": b"plain text"}, "not a version 1.0 NumPy array"),
        ({"compression": zipfile.ZIP_BZIP2}, "unsupported compression"),
    ],
)
def test_a_foreign_newer_or_lying_file_is_refused(path, forgery, match):
    forge(path, **forgery)
    assert_refused_cheaply(path, match)


@pytest.mark.parametrize(("values", "match"), [(2**28, "limit is 1,024 MiB"), (2**26, "claims more data")])
def test_a_huge_array_is_refused_before_it_is_allocated(path, values, match):
    forge(path, npy_claiming((values,)))
    claim_size(path, len(npy_claiming((values,))) + 8 * values)
    assert_refused_cheaply(path, match)


def test_a_member_that_expands_past_its_stated_size_is_refused(path):
    forge(path, npy_claiming((1,)) + bytes(2**24))
    claim_size(path, len(npy_claiming((1,))) + 8)
    assert_refused_cheaply(path, "damaged")


def test_a_missing_file_or_a_folder_is_an_os_error(path):
    with pytest.raises(FileNotFoundError):
        read_archive(path)
    with pytest.raises(OSError, match="folder"):
        read_archive(path.parent)


@pytest.mark.parametrize(
    ("archive", "match"),
    [
        (Archive({"reward": np.nan}, {}), "plain JSON"),
        (Archive({"array": np.ones(1)}, {}), "plain JSON"),
        (Archive({}, {"header": np.ones(1)}), "taken"),
        (Archive({}, {"objects": np.array([None])}), "no pickle"),
        (Archive({}, {"huge": np.broadcast_to(0.0, MAX_BYTES // 8)}), "limit"),
    ],
)
def test_what_could_not_be_read_back_is_not_written(path, archive, match):
    path.write_bytes(b"before")
    with pytest.raises(ValueError, match=match):
        write_archive(path, archive)
    assert path.read_bytes() == b"before"


def test_members_that_a_failed_save_leaves_in_a_cycle_are_collected():
    array = np.zeros(3)
    alive = weakref.ref(array)
    cycle = [zip_members(Archive({}, {"array": array}))]
    cycle.append(cycle)
    del array, cycle
    gc.collect()
    assert alive() is None
