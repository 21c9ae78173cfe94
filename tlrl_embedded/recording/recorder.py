"""The callback that records: it hands each tick to a thread, and never waits for the disk."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from numpy.typing import NDArray

from tlrl_embedded._version import __version__
from tlrl_embedded.control.callback import Callback, Decision
from tlrl_embedded.control.loop import Tick
from tlrl_embedded.control.real_time import outrank_other_programs
from tlrl_embedded.learning.episodes import Environment
from tlrl_embedded.learning.history import Result
from tlrl_embedded.recording import RECORDING_MB
from tlrl_embedded.recording.encoder import MB, Budget, Encoder, Ending, Entry, OutOfRoomError
from tlrl_embedded.recording.messages import (
    MAX_POLICY_BYTES,
    About,
    DecisionMessage,
    ImageMessage,
    Message,
    TickMessage,
)
from tlrl_embedded.recording.writer import ENDING, Attachment, RecordingWriter
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import holds_rules
from tlrl_embedded.tasks.config import Config
from tlrl_embedded.tasks.environment import RobotEnvironment

MAX_WAITING, MAX_WAITING_FRAME_BYTES = 10_000, 32 * 2**20
POLL_SECONDS, CLOSE_SECONDS = 0.02, 10.0
_COUNTED: dict[str, type[Message]] = {
    "frames": ImageMessage,
    "ticks": TickMessage,
    "decisions": DecisionMessage,
}


class Recorder(Callback):
    """A context manager that adds one recording to `folder`. Nothing that goes wrong in it ends the run.

    `policy` is what acts, or its file, unless a person does. `tell` gets a line for the user.
    """

    def __init__(
        self,
        folder: Path,
        config: Config,
        policy: Path | Policy | None = None,
        learning: bool = False,
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._folder, self._config, self._tell = folder, config, tell
        self._policy, self._learning = policy, learning
        self._encoder: Encoder | None = None
        self._thread = threading.Thread(target=self._write, name="recorder", daemon=True)
        self._waiting: deque[Entry] = deque()
        self._recording, self._closing = False, threading.Event()
        self._seen: Counter[type[Message]] = Counter()
        self._episode = self._serial = self._step = 0
        self._frame: NDArray[Any] | None = None
        self._ticked_at = 0.0
        # Each has one thread that adds to it, so the control thread takes no lock.
        self._frame_bytes_in = self._frame_bytes_out = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.path is None:
            return
        self._closing.set()
        self._thread.join(CLOSE_SECONDS)
        lost = ", ".join(f"{name} {number:,}" for name, number in self.dropped.items() if number)
        self._tell(f"Recorded {self.path}" + (f" (left out: {lost})" if lost else ""))

    @property
    def path(self) -> Path | None:
        return self._encoder.writer.path if self._encoder else None

    @property
    def dropped(self) -> dict[str, int]:
        """What it was told of, and is not in the file. Exact once the recorder is closed."""
        kept = self._encoder.kept if self._encoder else Counter()
        return {name: self._seen[kind] - kept[kind] for name, kind in _COUNTED.items()}

    def on_start(self, environment: Environment) -> None:
        assert isinstance(environment, RobotEnvironment)
        config, self._executive = self._config, environment.executive
        self._real_time = config.platform.real_motors
        self._period = 1 / environment.platform.profile.camera.rate
        self._about = About(
            package=__version__,
            firmware=environment.platform.firmware,
            config=config.model_dump(mode="json"),
            predictor=environment.predictor.weights,
            axes=[axis.name for axis in environment.axes],
            actions=list(environment.actions),
            learning=self._learning and config.chosen_method.learns,
        )

    def on_episode_start(self) -> None:
        self._episode, self._serial, self._step, self._frame = self._episode + 1, 0, 0, None
        if self._episode == 1:
            try:
                self._open()
            except (OSError, OutOfRoomError) as error:
                self._tell(f"Not recording: {error}")

    def on_tick(self, tick: Tick) -> None:
        if not tick.in_episode:
            return
        frame, fresh = tick.frame, tick.frame is not self._frame
        self._frame, self._ticked_at = frame, time.monotonic()
        self._seen[TickMessage] += 1
        if frame is not None:
            self._seen[ImageMessage] += fresh
            if not (fresh and self._has_room(frame.nbytes)):
                tick = tick._replace(frame=None)
        self._hand_over(tick)

    def on_decision(self, decision: Decision) -> None:
        self._seen[DecisionMessage] += 1
        self._hand_over(decision._replace(observation=tuple(decision.observation)))
        self._step += 1

    def on_episode(self, result: Result) -> None:
        fault = self._executive.fault
        self._hand_over(Ending(result, None if fault is None else str(fault)))

    def _open(self) -> None:
        policy = _attachment(self._policy)
        self._folder.mkdir(parents=True, exist_ok=True)
        budget = Budget(self._folder, self._config.record_mb or RECORDING_MB)
        if refusal := budget.refusal(2 * ENDING + len(policy.data if policy else b"")):
            raise OutOfRoomError(refusal)
        if self._policy and not policy:
            self._tell(
                f"The policy is over {MAX_POLICY_BYTES / MB:.0f} MB, so the recording has no copy of it"
            )
        self._encoder = Encoder(RecordingWriter(self._folder, self._about, policy), budget, self._tell)
        self._recording = True
        self._thread.start()

    def _has_room(self, frame_bytes: int = 0) -> bool:
        """Simulated time stands still while it waits, so only a real robot's recording need lose anything."""
        while self._recording:
            frames = self._frame_bytes_in - self._frame_bytes_out + frame_bytes
            if len(self._waiting) < MAX_WAITING and frames <= max(MAX_WAITING_FRAME_BYTES, frame_bytes):
                return True
            if self._real_time:
                break
            time.sleep(POLL_SECONDS)
        return False

    def _hand_over(self, event: Tick | Decision | Ending) -> None:
        if self._has_room():
            self._frame_bytes_in += _frame_bytes(event)
            self._waiting.append(Entry(self._episode, self._serial, self._step, event))
        self._serial += 1

    def _write(self) -> None:
        assert self._encoder is not None
        try:
            try:
                self._drain(self._encoder)
            except OutOfRoomError as error:
                self._tell(f"Recording has stopped: {error}")
            self._encoder.writer.finish()
        except Exception as error:
            self._tell(f"Recording has stopped: {error}")
            with suppress(OSError):
                self._encoder.writer.abandon()
        finally:
            self._recording = False
            self._waiting.clear()

    def _drain(self, encoder: Encoder) -> None:
        if self._real_time:
            outrank_other_programs()
        while not self._closing.is_set() or self._waiting:
            if self._waiting:
                started, entry = time.thread_time(), self._waiting.popleft()
                encoder.write(entry)
                self._frame_bytes_out += _frame_bytes(entry.event)
                if self._real_time:  # However long the backlog, half of its core is left for others.
                    self._closing.wait(time.thread_time() - started)
            else:
                self._closing.wait(self._until_between_ticks() if self._real_time else POLL_SECONDS)
            encoder.sync_if_due()

    def _until_between_ticks(self) -> float:
        """A quarter of a period after a tick, its command is out and the next is far off."""
        return (self._ticked_at + self._period / 4 - time.monotonic()) % self._period


def _frame_bytes(event: Tick | Decision | Ending) -> int:
    return event.frame.nbytes if isinstance(event, Tick) and event.frame is not None else 0


def _attachment(policy: Path | Policy | None) -> Attachment | None:
    if isinstance(policy, Policy):
        with TemporaryDirectory() as folder:
            policy.save(path := Path(folder, "policy.npz"))
            return _attachment(path)
    if policy is None or policy.stat().st_size > MAX_POLICY_BYTES:
        return None
    return Attachment("policy.json" if holds_rules(policy) else "policy.npz", policy.read_bytes())
