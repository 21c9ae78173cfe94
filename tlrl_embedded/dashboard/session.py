"""Adds a dashboard to a run: starts the server's process, and carries views to it and orders from it."""

import errno
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, Any

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.dashboard.view import View
from tlrl_embedded.model.errors import RobotError
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.tasks.config import Config

VIEW_SECONDS = 1 / 15
CLOSE_SECONDS = 2.0


@contextmanager
def with_dashboard(
    options: RunOptions,
    arbiter: Arbiter,
    config: Config,
    port: int,
    lan: bool,
    doing: str,
    successes: Iterable[float] = (),
) -> Iterator[RunOptions]:
    """`successes` are those of the episodes that a resumed run has behind it. Port 0 is any that is free."""
    view = View(doing, config, arbiter, successes, asks=options.confirm is not None)
    with (
        serving(port, lan, arbiter, view.make) as link,
        view.noting_the_end(),
        _announcing(link, options.callbacks.on_notice),
    ):
        yield options.with_callback(view)._replace(arbiter=arbiter)


@contextmanager
def _announcing(link: str, say: Callable[[str], None]) -> Iterator[None]:
    """Standard error that is no terminal is some log, which must not hold the token."""
    if sys.stderr.isatty():
        say(f"Dashboard: {link}")
        yield
        return
    with TemporaryFile("w") as private:  # It has no name, so not even a kill leaves it behind.
        print(link, file=private, flush=True)
        say(f"Dashboard: its link, which holds the token, is in /proc/{os.getpid()}/fd/{private.fileno()}")
        yield


@contextmanager
def serving(port: int, lan: bool, arbiter: Arbiter, view: Callable[[], dict[str, Any]]) -> Iterator[str]:
    """Yields the page's link once it answers. The token is its fragment, which a browser sends nowhere."""
    token = secrets.token_urlsafe(24)
    with _listen(port, lan) as listener:
        port = listener.getsockname()[1]
        settings = {"listener": listener.fileno(), "token": token, "lan": lan}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tlrl_embedded.dashboard.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # Ctrl-C is for the run, which then closes the server's input.
        )
    assert process.stdin is not None
    assert process.stdout is not None
    closing = threading.Event()
    showing = threading.Thread(target=_show, args=(view, process.stdin, closing), name="views", daemon=True)
    obeying = threading.Thread(target=_obey, args=(process.stdout, arbiter), name="orders", daemon=True)
    try:
        _write(settings, process.stdin)
        if not process.stdout.readline():
            raise RobotError("the dashboard's server did not start")
        showing.start()
        obeying.start()
        host = f"{socket.gethostname().partition('.')[0]}.local" if lan else "127.0.0.1"
        yield f"http://{host}:{port}/#{token}"
    finally:
        closing.set()
        with suppress(subprocess.TimeoutExpired):
            process.wait(CLOSE_SECONDS if showing.ident else 0)
        process.kill()
        process.wait()


def _listen(port: int, lan: bool) -> socket.socket:
    try:
        return socket.create_server(("" if lan else "127.0.0.1", port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise ValueError(f"the dashboard's port {port} {cause}; choose another `dashboard_port=`") from error


def _show(view: Callable[[], dict[str, Any]], pipe: IO[bytes], closing: threading.Event) -> None:
    with suppress(BrokenPipeError), pipe:
        while not closing.wait(VIEW_SECONDS):
            _write(view(), pipe)
        _write(view(), pipe)


def _write(message: dict[str, Any], pipe: IO[bytes]) -> None:
    pipe.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
    pipe.flush()


def _obey(pipe: IO[bytes], arbiter: Arbiter) -> None:
    try:
        with pipe:
            for line in pipe:
                match json.loads(line):
                    case [_, "stop"]:
                        arbiter.stop()
                    case [_, "resume", stops, seen]:
                        arbiter.resume(stops, seen)
                    case [_, "reward", sign, seen]:
                        arbiter.reward(sign, seen)
                    case [client, "lapse"]:
                        arbiter.lapse(client)
                    case [client, "hold", action, seen]:
                        arbiter.hold(client, action, seen)
    finally:
        arbiter.lose()
