"""`train` and `evaluate`: what `tlrl train` and `tlrl run` do, with their options as keywords."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlrl_embedded.control.arbiter import Arbiter
from tlrl_embedded.dashboard import DEFAULT_PORT
from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.model.files import unused_name
from tlrl_embedded.platforms.base import RunOptions
from tlrl_embedded.runs.evaluation import Evaluation, configure_evaluation, drive_by_hand, evaluate_policy
from tlrl_embedded.runs.folder import RunFolder
from tlrl_embedded.runs.options import Options
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.runs.rule_policy import holds_bare_learner, holds_rules, load_policy, policy_file
from tlrl_embedded.runs.starting import new_config, resume_run, start_run
from tlrl_embedded.runs.training import Run, keep_untrained, train_policies
from tlrl_embedded.tasks import DEFAULT_METHOD, SHOWCASE
from tlrl_embedded.tasks.config import MAX_EPISODES, Config
from tlrl_embedded.tasks.task import Task

PathLike = str | os.PathLike[str]


def train(
    task: str | type[Task],
    *,
    method: str | None = None,
    on: str | None = None,
    robot: PathLike | None = None,
    world: PathLike | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    from_: Policy | PathLike | None = None,
    recordings: PathLike | Sequence[PathLike] = (),
    resume: bool = False,
    out: PathLike | None = None,
    overwrite: bool = False,
    record: bool | None = None,
    record_mb: int | None = None,
    **options: Any,
) -> Run:
    """Learn a task: a built-in one by its name, "gym:ID", "file.py:Class", or a Task class.

    Without `out` nothing is written, unless real motors turn: that run gets a new folder in runs/.
    `options` are `callbacks`, and the other fields of `runs.options.Options`.
    """
    chosen = Options.parse(options, "train")
    given = {"task": task, "method": method, "on": on, "world": world, "episodes": episodes, "seed": seed}
    given |= {"seeds": seeds, "record": record, "record_mb": record_mb}
    layers, notify = (given, _path(robot), _settings(settings)), chosen.notifying().on_notice
    sources = list(map(Path, [recordings] if isinstance(recordings, str | os.PathLike) else recordings))
    if resume and (from_ or sources or overwrite):
        raise ValueError(
            "`resume=True` continues a run, so it cannot go with `from_=`, `recordings=` or `overwrite=True`"
        )
    if out is None and (resume or record):
        raise ValueError(f"`{'resume' if resume else 'record'}=True` needs `out=`, the run's folder")
    with ExitStack() as held:
        folder = None if out is None else held.enter_context(RunFolder(Path(out)))
        if folder and folder.holds_run() and not (resume or overwrite):
            raise ValueError(
                f"{out} already holds a run; add `resume=True` or `overwrite=True`, or choose another `out=`"
            )
        start = (
            resume_run(folder, *layers, notify) if folder and resume else start_run(_source(from_), *layers)
        )
        policy, config = start.policies[0], start.policies[0].config
        if folder is None and config.platform.real_motors:
            folder = held.enter_context(RunFolder(unused_name(Path("runs", config.on))))
            notify(f"This run is saved in {folder.path}")
        if folder:
            folder.check_free(config)
        taught = 0
        if sources:
            from tlrl_embedded.recording.teaching import teach

            taught = teach(start.policies, sources)
        if sources and episodes is None:
            run = keep_untrained(start, folder, notify)
        else:
            with _attached(chosen, config, "Learning", policy, folder) as run_options:
                run = train_policies(start, folder, run_options, fresh=not resume)
        return replace(run, recorded_moves=taught)


def evaluate(
    policy: Policy | Learner | PathLike,
    *,
    task: str | type[Task] | None = None,
    on: str | None = None,
    robot: PathLike | None = None,
    world: PathLike | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    record: bool | None = None,
    record_mb: int | None = None,
    film: PathLike | None = None,
    **options: Any,
) -> Evaluation:
    """Act by a policy without learning, on episodes that it has not met.

    It may be a Policy, or the path of one, of its run or of rules. A bare Learner needs its `task`.
    Recordings go into `out`, or else beside the policy's file, or else into runs/.
    `film` names a .gif, .mp4 or .avi in which to show the first episodes.
    """
    chosen, robot, settings = Options.parse(options, "evaluate"), _path(robot), _settings(settings)
    path = policy_file(Path(policy)) if isinstance(policy, str | os.PathLike) else None
    if path:
        policy = Learner.load(path) if task and holds_bare_learner(path) else load_policy(path)
    if isinstance(policy, Learner):
        if task is None:
            raise ValueError("a Learner does not know its task; name it with `task=`")
        policy, kept = (
            Policy.of(
                policy, new_config({"task": task, "method": DEFAULT_METHOD, "world": world}, robot, settings)
            ),
            None,
        )
    elif isinstance(policy, Policy):
        kept = path
    else:
        raise ValueError(f"the policy must be a Policy, a Learner or a path, not {policy!r:.80}")
    if task is None and not policy.from_file:
        task = policy.config.task_as_given
    given = {
        "task": task,
        "on": on,
        "world": world,
        "episodes": episodes,
        "seed": seed,
        "record": record,
        "record_mb": record_mb,
    }
    config = configure_evaluation(policy, given, robot, settings)
    folder = _path(out) or (path.parent if path else Path("runs", config.on))
    with _attached(chosen, config, "Running", kept or policy, RunFolder(folder)) as run_options:
        if film is None:
            return evaluate_policy(policy, config, run_options)
        from tlrl_embedded.runs.filming import Filming

        return evaluate_policy(policy, config, run_options.with_callback(Filming(Path(film), config)))


def drive(
    task: str | type[Task] = SHOWCASE,
    *,
    on: str | None = None,
    robot: PathLike | None = None,
    world: PathLike | None = None,
    episodes: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: PathLike = "runs/drive",
    record: bool | None = None,
    record_mb: int | None = None,
    **options: Any,
) -> None:
    """Let a person drive the robot from the dashboard, by the task's actions, until Ctrl-C or `episodes`."""
    chosen = Options.parse({**options, "dashboard": True}, "drive")
    given = {"task": task, "on": on, "episodes": MAX_EPISODES if episodes is None else episodes, "seed": seed}
    config = new_config(
        given | {"method": DEFAULT_METHOD, "world": world, "record": record, "record_mb": record_mb},
        _path(robot),
        _settings(settings),
    )
    with _attached(chosen, config, "Driving", None, RunFolder(Path(out))) as run_options:
        drive_by_hand(config, run_options)


@contextmanager
def _attached(
    options: Options, config: Config, doing: str, policy: Policy | Path | None, folder: RunFolder | None
) -> Iterator[RunOptions]:
    """The run's options, with any dashboard and recorder among its callbacks."""
    by_hand, learning = policy is None, doing == "Learning"
    run_options = options.for_run(config, by_hand)
    with ExitStack() as attached:
        if options.serves_dashboard:
            from tlrl_embedded.dashboard.session import with_dashboard

            successes = policy.history["success"] if learning and isinstance(policy, Policy) else ()
            site = (
                DEFAULT_PORT if options.dashboard_port is None else options.dashboard_port,
                options.dashboard_lan,
            )
            arbiter = Arbiter(by_hand)
            if learning and folder:
                arbiter.paused = folder.boot_permit.pause
            run_options = attached.enter_context(
                with_dashboard(run_options, arbiter, config, *site, doing, successes)
            )
        if config.records and folder:
            from tlrl_embedded.recording.recorder import Recorder

            recorder = Recorder(
                folder.path / "recordings", config, policy, learning, run_options.callbacks.on_notice
            )
            run_options = run_options.with_callback(attached.enter_context(recorder))
        yield run_options


def _path(name: PathLike | None) -> Path | None:
    return None if name is None else Path(name)


def _settings(settings: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise ValueError(f'`settings=` must be a dict such as {{"gamma": 0.9}}, not {settings!r:.80}')
    return settings or {}


def _source(policy: Policy | PathLike | None) -> Policy | None:
    if policy is None or isinstance(policy, Policy):
        return policy
    if holds_rules(path := policy_file(Path(policy))):
        raise ValueError(f"{path} holds rules, which cannot learn; start `from_=` a policy.npz")
    return Policy.load(path)
