"""Reading and writing files on a robot that has little memory, and whose power may fail at any moment."""

import io
import os
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from pickle import PickleBuffer

ZipMembers = Mapping[str, Iterable[bytes | PickleBuffer]]
"""Each member's content, in pieces."""

PRIVATE = 0o600
"""The mode of files with camera frames, which may show people."""

_DRAFT = ".tlrl-{}.tmp"


def read_limited(path: Path, mebibytes: int, what: str) -> bytes:
    """All of a file that is small enough to be `what`."""
    with path.open("rb") as file:
        data = file.read((mebibytes << 20) + 1)
    if len(data) > mebibytes << 20:
        raise ValueError(f"{path} is over {mebibytes} MiB, too large to be {what}")
    return data


def write_atomically(path: str | os.PathLike[str], data: bytes, previous: Path | None = None) -> None:
    """Afterwards, or after any failure, `path` holds all of `data` or all that it held before.

    A link is followed. A file that exists keeps its permissions; a new one gets the umask's.
    The file that is replaced lives on as `previous`, if that is given.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {os.fspath(path)}: it is a folder or a device; give the name of a file")
    draft = target.with_name(_DRAFT.format(os.urandom(8).hex()))
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError, PermissionError):  # a new file; a FAT card, which has no modes
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if previous is not None and target.exists():
            _keep(target, previous)
        draft.replace(target)
        sync_folder(target.parent)
    except OSError as error:
        # Name the file that the caller asked for, not the draft.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_zip(path: str | os.PathLike[str], members: ZipMembers, previous: Path | None = None) -> None:
    """Writes a zip file as `write_atomically` writes any other."""
    buffer = io.BytesIO()
    # The fastest level: learned values hardly compress, and a robot saves as it drives.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, pieces in members.items():
            with bundle.open(name, "w") as member:
                member.writelines(pieces)
    write_atomically(path, buffer.getvalue(), previous)


def _keep(file: Path, previous: Path) -> None:
    """With a second name, so that the first is never missing, except on a FAT card, which has no links."""
    previous.unlink(missing_ok=True)
    try:
        previous.hardlink_to(file)
    except OSError:
        file.replace(previous)


def refuse_to_replace(files: Iterable[Path], writer: str) -> None:
    """Raises if any exists. For names that `writer` needs, where the files are not its own."""
    for file in files:
        if file.exists():
            raise ValueError(
                f"{file} is in the way, and no {writer} wrote it; move it, or choose another `out=`"
            )


def unused_name(stem: Path, suffix: str = "") -> Path:
    """The first of `stem`, `stem-2`, `stem-3`... that does not exist with this suffix."""
    paths = (stem.with_name(stem.name + f"-{n}" * (n > 1) + suffix) for n in count(1))
    return next(path for path in paths if not path.exists())


def remove_drafts(folder: Path) -> None:
    """Those that a kill has left behind."""
    for draft in folder.glob(_DRAFT.format("*")):
        draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Makes the names that were added to it, or removed, outlast a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
