"""The container of a policy: an .npz file of plain arrays, one of which is a JSON header."""

import io
import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pickle import PickleBuffer
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from tlrl_embedded._core.kernel import MAX_VALUE
from tlrl_embedded.model.files import ZipMembers, write_zip

FORMAT = "tlrl-embedded"
VERSION = 1
MAX_BYTES = 2**30
MAX_HEADER_BYTES = 2**22
MAX_ARRAYS = 4096

_HEADER = "header"
_ZIP_MAGIC = b"PK"
_NPY_VERSION = (1, 0)  # later ones may claim 4 GiB for their own header
_MAX_NPY_HEADER_BYTES = 10_000
_MAX_DEFLATE_RATIO = 1032
# The level that we write packs nothing tighter than 230 to 1. Only a small file may be packed tighter.
_MAX_OWN_RATIO, _SMALL_BYTES = 256, 2**26

# What zipfile, zlib, NumPy and json raise between them on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
)


@dataclass(frozen=True, eq=False)
class Archive:
    """`header` holds whatever JSON can; `arrays` holds anything but Python objects and complex numbers."""

    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def write_archive(path: str | os.PathLike[str], archive: Archive, previous: Path | None = None) -> None:
    """Writes atomically, and refuses what `read_archive` would refuse."""
    write_zip(path, zip_members(archive), previous)


def zip_members(archive: Archive) -> ZipMembers:
    """They share the arrays' memory, and can be unpickled without NumPy."""
    if _HEADER in archive.arrays:
        raise ValueError(f"the array name {_HEADER!r} is taken by the archive's header: choose another")
    envelope = {"format": FORMAT, "version": VERSION, "arrays": [*archive.arrays], "content": archive.header}
    try:
        text = json.dumps(envelope, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"an archive's header must be plain JSON: {error}") from error
    arrays = {_HEADER: np.array(text.encode()), **archive.arrays}
    _check_sizes({name: array.nbytes + _MAX_NPY_HEADER_BYTES for name, array in arrays.items()})
    members = {}
    for name, array in arrays.items():
        _check_dtype(name, array.dtype)
        rows, header = np.asarray(array, order="C"), io.BytesIO()
        npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(rows))
        # Not of a memoryview: before 3.12.7, Python crashes when it collects that pair from a cycle.
        data = PickleBuffer(rows.reshape(-1).view(np.uint8))  # type: ignore[arg-type, unused-ignore]
        members[f"{name}.npy"] = header.getvalue(), data
    return members


def read_archive(path: str | os.PathLike[str]) -> Archive:
    """Runs no code from the file, and checks every size that it claims before allocating."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise OSError(f"cannot load {path}: it is a folder or a device; give the name of a policy file")
    with path.open("rb") as file:
        try:
            # zipfile looks from the end, and would find the policy that a recording began with.
            if file.read(len(_ZIP_MAGIC)) != _ZIP_MAGIC:
                raise zipfile.BadZipFile("it does not begin as one")
            with zipfile.ZipFile(file) as bundle:
                return _unpack(bundle, path.stat().st_size)
        except _DAMAGE as error:
            raise ValueError(
                f"cannot load {path}: it is cut short, damaged or not a policy file ({error})"
            ) from error
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from error


def _unpack(bundle: zipfile.ZipFile, file_size: int) -> Archive:
    members = {member.filename.removesuffix(".npy"): member for member in bundle.infolist()}
    if _HEADER not in members:
        raise ValueError(f"it has no header, so it is not a {FORMAT} policy file")
    _check_sizes({name: member.file_size for name, member in members.items()})
    size = sum(member.file_size for member in members.values())
    if size > (_MAX_DEFLATE_RATIO if size <= _SMALL_BYTES else _MAX_OWN_RATIO) * file_size:
        raise zipfile.BadZipFile("it claims more data than a file of its size can hold")
    names, header = _parse_header(_read_array(bundle, members.pop(_HEADER)).tobytes())
    # No checksum covers a zip's directory, so damage there could drop arrays unnoticed.
    if names != list(members):
        raise zipfile.BadZipFile("its arrays are not those that its header lists")
    return Archive(header, {name: _read_array(bundle, member) for name, member in members.items()})


def _parse_header(text: bytes) -> tuple[list[str], dict[str, Any]]:
    with suppress(json.JSONDecodeError, UnicodeDecodeError):
        match json.loads(text):
            case {"format": name, "version": int(version)} if name == FORMAT and version > VERSION:
                raise ValueError(
                    f"it has format version {version}, newer than the {VERSION} that this release reads: "
                    f"upgrade {FORMAT}"
                )
            case {"format": name, "version": version, "arrays": names, "content": dict(header)} if (
                name == FORMAT and version == VERSION
            ):
                return names, header
    raise ValueError(f"its header is not that of a {FORMAT} policy file")


def _read_array(bundle: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    # zipfile bounds what one read may expand to for these two methods only.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename} uses an unsupported compression")
    with bundle.open(member) as stream:
        if stream.read(npy.MAGIC_LEN) != npy.magic(*_NPY_VERSION):
            raise zipfile.BadZipFile(f"{member.filename} is not a version 1.0 NumPy array")
        shape, _, dtype = npy.read_array_header_1_0(stream, _MAX_NPY_HEADER_BYTES)
        _check_dtype(member.filename, dtype)
        size = math.prod(shape) * dtype.itemsize
        if size != member.file_size - stream.tell() or not all(0 <= n <= MAX_BYTES for n in shape):
            raise zipfile.BadZipFile(f"{member.filename} does not hold the shape {shape} that it claims")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def _check_dtype(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or dtype.itemsize == 0 or dtype.kind == "c":
        raise ValueError(
            f"array {name!r} has dtype {dtype}, but an archive holds no pickle and no complex number"
        )


def _check_sizes(sizes: dict[str, int]) -> None:
    if len(sizes) > MAX_ARRAYS:
        raise ValueError(f"the archive has {len(sizes):,} arrays; the limit is {MAX_ARRAYS:,}")
    for part, size, limit in (
        ("header", sizes[_HEADER], MAX_HEADER_BYTES),
        ("content", sum(sizes.values()), MAX_BYTES),
    ):
        if size > limit:
            raise ValueError(f"the archive's {part} takes {size:,} bytes; the limit is {limit >> 20:,} MiB")


def pack_table(prefix: str, table: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    indices = np.flatnonzero(table != 0).astype(np.uint32)
    return {f"{prefix}indices": indices, f"{prefix}values": table[indices]}


def unpack_table(prefix: str, arrays: Mapping[str, NDArray[Any]], table: NDArray[np.float64]) -> None:
    indices, values = arrays[f"{prefix}indices"], arrays[f"{prefix}values"]
    if indices.dtype != np.uint32 or values.dtype != np.float64:
        raise ValueError(f"{prefix}indices must be uint32 and {prefix}values float64")
    if indices.ndim != 1 or indices.shape != values.shape or (indices >= table.size).any():
        raise ValueError("its entries do not fit its layers")
    if not (np.abs(values) <= MAX_VALUE).all():
        raise ValueError(f"it has values that are not numbers within ±{MAX_VALUE:g}")
    table[indices] = values
