"""`tlrl explain`."""

from pathlib import Path

import click

from tlrl_embedded.cli import options


@click.command()
@click.argument("policy", type=options.FILE)
@click.option("--x", metavar="AXIS", help="The axis across.  [default: the first layer's finest]")
@click.option("--y", metavar="AXIS", help="The axis upwards.  [default: its next finest]")
@click.option("--layer", type=click.IntRange(min=1), default=1, help="Whose dominance to draw.  [default: 1]")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PNG file to write.  [default: NAME-explained.png beside POLICY]",
)
@click.option("--overwrite", is_flag=True, help="Replace the picture if it exists.")
def explain(
    policy: Path, x: str | None, y: str | None, layer: int, out: Path | None, overwrite: bool
) -> None:
    """Draw which layer of POLICY decides, and what it does, over two axes.

    \b
    tlrl explain runs/desk/policy.npz
    tlrl explain runs/desk/policy.npz --x cage_x --y neck --out cage.png
    """
    from tlrl_embedded.runs import explaining

    picture = out or policy.with_name(f"{policy.stem}-explained.png")
    if picture.suffix.lower() != ".png":
        raise ValueError(f"--out names the picture, so it must end in .png, which {picture} does not")
    if picture.exists() and not overwrite:
        raise ValueError(f"{picture} exists; add --overwrite, or choose another --out")
    attention = explaining.explain(policy, x, y, layer - 1, picture)
    shown = " and ".join(side.axis.name for side in (attention.x, attention.y) if side)
    click.echo(f"Saved {picture}, over {shown}")
