"""`tlrl reproduce`."""

from pathlib import Path
from typing import Any

import click

from tlrl_embedded.cli import options
from tlrl_embedded.experiments.reproduce import EXPERIMENTS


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
