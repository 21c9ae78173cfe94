"""Loads a class from a user's file, and traces a failure back to their line."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from tlrl_embedded.model.errors import RobotError


def load_class(name: str) -> type[Any]:
    """Runs the file of `file.py:Class`. The modules beside it can be imported."""
    file, _, class_name = name.rpartition(":")
    path = file_of(name)
    source = path.read_bytes()
    if b"\0" in source:
        raise ValueError(f"{file} is not Python in UTF-8: it holds null bytes")
    spec = spec_from_file_location(f"tlrl_user_{crc32(bytes(path)):x}", path)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    make_importable(path.parent)
    with blaming(path):
        # Not the loader's way: its cached bytecode misses an edit made within the same second.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    found = getattr(module, class_name, None)
    if not isinstance(found, type):
        raise ValueError(f"{file} has no class {class_name!r}; it defines {_classes(module) or 'none'}")
    return concrete(found)


def concrete(found: type[Any]) -> type[Any]:
    """Refuses a class that lacks one of its base's abstract methods."""
    if inspect.isabstract(found):
        missing = " and ".join(sorted(vars(found)["__abstractmethods__"]))
        raise ValueError(f"{place_of(found)}: {found.__name__} must define {missing}")
    return found


def file_of(name: str) -> Path:
    return Path(name.rpartition(":")[0]).resolve()


def make_importable(folder: Path) -> None:
    # Last, so that a user's `random.py` or `gym.py` hides nothing.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def place_of(definition: Any) -> str:
    """The file and line of a class or a function."""
    try:
        return f"{inspect.getfile(definition)}, line {inspect.getsourcelines(definition)[1]}"
    except (OSError, TypeError):  # compiled, or made at run time
        return repr(definition)


@contextmanager
def blaming(*paths: Path | None) -> Iterator[None]:
    """An exception that passed through any of these files is retold with its last line there."""
    files = {str(path) for path in paths if path}
    try:
        yield
    except Exception as error:
        lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        cause = str(error)
        if isinstance(error, SyntaxError):
            lines.append((str(error.filename), error.lineno))
            cause = error.msg
        theirs = [f"{file}, line {line}" for file, line in lines if file in files]
        if not theirs:
            raise
        kind = RobotError if isinstance(error, RobotError | OSError) else ValueError
        raise kind(f"{theirs[-1]}: {type(error).__name__}: {cause}".removesuffix(": ")) from error


def _classes(module: ModuleType) -> str:
    members = inspect.getmembers(module, inspect.isclass)
    return ", ".join(name for name, member in members if member.__module__ == module.__name__)
