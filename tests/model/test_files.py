import errno
import os
import stat

import pytest

from tlrl_embedded.model.files import write_atomically


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "robot.toml"
    path.write_bytes(b"before")
    return path


def test_a_file_is_replaced_and_keeps_its_permissions(path):
    path.chmod(0o600)
    write_atomically(str(path), b"after")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"after", 0o600)
    assert list(path.parent.iterdir()) == [path]


def test_a_new_file_has_the_permissions_of_any_other(path):
    write_atomically(path.with_name("new"), b"")
    assert path.with_name("new").stat().st_mode == path.stat().st_mode


def test_a_link_is_followed(path):
    link = path.with_name("link")
    link.symlink_to(path)
    write_atomically(link, b"after")
    assert link.is_symlink()
    assert path.read_bytes() == b"after"


def test_the_data_reaches_the_disk_before_the_rename_and_the_folder_after(path, monkeypatch):
    synced = []

    def fsync(descriptor):
        status = os.fstat(descriptor)
        synced.append(("folder" if stat.S_ISDIR(status.st_mode) else status.st_size, path.read_bytes()))

    monkeypatch.setattr(os, "fsync", fsync)
    write_atomically(path, b"after")
    assert synced == [(5, b"before"), ("folder", b"after")]


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch, failure):
    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        write_atomically(path, b"after")
    assert path.read_bytes() == b"before"
    assert list(path.parent.iterdir()) == [path]


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing/policy\.npz"):
        write_atomically(tmp_path / "missing" / "policy.npz", b"")


@pytest.mark.parametrize("create", [os.mkdir, os.mkfifo])
def test_only_a_regular_file_is_replaced(tmp_path, create):
    create(tmp_path / "other")
    with pytest.raises(OSError, match="folder or a device"):
        write_atomically(tmp_path / "other", b"")
    assert not (tmp_path / "other").is_file()
