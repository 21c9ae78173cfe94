"""`tlrl sweep` and `reproduce`."""

from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.experiments.reproduce import EXPERIMENTS
from tlrl_embedded.experiments.sweep import MEASURES
from tlrl_embedded.platforms import PLATFORMS, SIMULATOR

MAX_JOBS = 512


def _parse_varied(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    varied = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        values = options.parse_value(f"[{text}]")
        if not isinstance(values, list):
            if set(text) & set("\"'[]{}"):
                raise click.BadParameter(f"{pair!r} has quotes or brackets, so each value must be valid TOML")
            values = [options.parse_value(word.strip()) for word in text.split(",")]
        if not (key and values):
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE,VALUE...")
        if key in varied:
            raise click.BadParameter(f"{key} is given twice; list its values once, with commas")
        varied[key] = values
    return varied


@click.command()
@click.argument("task")
@click.option(
    "--vary",
    "varied",
    multiple=True,
    required=True,
    metavar="KEY=VALUE,...",
    callback=_parse_varied,
    help="The values to try for `method`, `world`, or for a key of --set. Repeatable.",
)
@options.method
@click.option("--on", type=options.OneOf(list(PLATFORMS)), help=f"Never real motors.  [default: {SIMULATOR}]")
@options.robot
@options.world
@click.option("--episodes", type=int, help="For each run.  [default: the task's own]")
@options.seed
@click.option("--seeds", type=int, default=5, show_default=True, help="For each combination, from --seed up.")
@options.settings
@click.option(
    "--rank",
    "measure",
    type=click.Choice(list(MEASURES)),
    default="success",
    show_default=True,
    help=" ".join(f"{name}: {meaning}." for name, meaning in MEASURES.items()),
)
@click.option(
    "--jobs", type=click.IntRange(1, MAX_JOBS), help="Runs at a time.  [default: one for each core]"
)
@click.option("--dask", metavar="ADDRESS", help="Train on the Dask cluster that has this scheduler.")
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the sweep.")
@click.option("--overwrite", is_flag=True, help="Replace a sweep that is already in the folder.")
def sweep(
    varied: dict[str, list[Any]],
    robot: Path | None,
    settings: dict[str, Any],
    measure: str,
    jobs: int | None,
    dask: str | None,
    out: Path,
    overwrite: bool,
    **given: Any,
) -> None:
    """Train TASK with each combination of settings, and rank them.

    Repeat the command to go on after a stop, or to add values or seeds.

    \b
    tlrl sweep guidance --vary epsilon=0,0.05,0.2 --vary gamma=0.8,0.9 --out runs/sweep
    tlrl sweep capture --vary method=two-layer,sarsa2 --episodes 5000 --out runs/methods
    """
    from tlrl_embedded.cli.progress import ProgressBar
    from tlrl_embedded.experiments.sweep import report
    from tlrl_embedded.experiments.sweep.folder import SweepFolder
    from tlrl_embedded.experiments.sweep.grid import combinations
    from tlrl_embedded.experiments.sweep.ranking import rank
    from tlrl_embedded.experiments.sweep.sweeping import train_missing

    if dask is not None and jobs:
        raise click.UsageError("A cluster's workers set its pace, so --dask cannot go with --jobs.")
    folder = SweepFolder(out)
    if not (given["method"] or "method" in varied or overwrite):
        given["method"] = folder.method
    with folder.claimed(combinations(given, robot, settings, varied), overwrite) as grid:
        with ProgressBar("Sweeping") as bar:
            train_missing(grid, folder, jobs, dask, bar)
        ranking = rank(grid, folder, measure)
        report.write_ranking(ranking, folder.ranking)
        report.write_runs(ranking, folder.runs)
        report.draw_ranking(ranking, measure, folder.plot)
        report.draw_best(ranking, folder)
    click.echo(report.for_terminal(ranking))
    click.echo(
        f"Saved {folder.ranking}, with {folder.runs.name}, {folder.plot.name} and {folder.curves.name}"
    )


@click.command()
@click.argument("task", type=options.OneOf(list(EXPERIMENTS)))
@click.option(
    "--method",
    "methods",
    multiple=True,
    help="A method to compare. Repeatable.  [default: the paper's three, and efficient except on capture]",
)
@click.option("--episodes", type=int, help="For each seed.  [default: 2000 for guidance, else 20000]")
@options.seed
@click.option("--seeds", type=int, help="For each method.  [default: capture 100, guidance 20, pursuit 10]")
@options.settings
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the figures and the table.")
@options.overwrite
def reproduce(
    task: str, methods: tuple[str, ...], settings: dict[str, Any], out: Path, overwrite: bool, **given: Any
) -> None:
    """Repeat one of the papers' experiments, in simulation.

    Prints a table of success rates, and writes it with learning curves and attention maps or animations.

    \b
    tlrl reproduce capture --out runs/capture
    tlrl reproduce guidance --seeds 8 --method two-layer --out runs/guidance
    tlrl reproduce pursuit --out runs/pursuit
    """
    from tlrl_embedded.cli.progress import ProgressBar
    from tlrl_embedded.experiments.reproduce import report

    if report.products(out) and not overwrite:
        raise ValueError(f"{out} already holds a reproduction; add --overwrite, or choose another --out")
    configs = report.prepare(task, methods, given, settings)
    with ProgressBar(f"Reproducing {task}") as bar:
        tables = report.reproduce(configs, out, bar)
    click.echo(tables)
    click.echo(f"Saved {', '.join(file.name for file in report.products(out))} in {out}")
