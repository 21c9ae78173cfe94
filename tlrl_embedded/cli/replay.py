"""`tlrl replay`."""

import json
from pathlib import Path

import click

from tlrl_embedded.cli import options


@click.command(short_help="Film a recording, and check today's decisions against it.")
@click.argument("path", metavar="RECORDING", type=options.FILE)
@click.option("--policy", type=options.POLICY, help="Decide by this.  [default: the one in the recording]")
@click.option("--robot", type=options.FILE, metavar="robot.toml", help="See with this profile's calibration.")
@click.option("--task", help="The recording's task again, if it is a file.py:Class.")
@click.option(
    "--out", type=options.Name(path_type=Path), help="The .mp4 or .avi.  [default: beside the recording]"
)
@click.option("--no-video", is_flag=True, help="Only compare the decisions.")
@options.as_json
def replay(
    path: Path,
    policy: Path | None,
    robot: Path | None,
    task: str | None,
    out: Path | None,
    no_video: bool,
    as_json: bool,
) -> None:
    """Turn RECORDING into a video, and show where today's vision and policy decide otherwise.

    \b
    tlrl replay runs/floor/recordings/0001.mcap
    tlrl replay runs/floor/recordings/0001.mcap --policy runs/floor/policy.npz
    """
    from rich.console import Console

    from tlrl_embedded.model.files import unused_name
    from tlrl_embedded.recording import report
    from tlrl_embedded.recording.reader import Recording
    from tlrl_embedded.recording.replay import open_replay
    from tlrl_embedded.runs.rule_policy import load_policy
    from tlrl_embedded.vision.annotation_files import Album

    if out and no_video:
        raise click.UsageError("--out names the video, so it cannot go with --no-video.")
    recording = Recording(path)
    other = load_policy(policy) if policy else None
    with open_replay(recording, other, robot, task) as again, Console(stderr=True).status("Replaying"):
        if no_video:
            findings = again.run()
        else:
            out = out or unused_name(path.with_suffix(""), ".mp4")
            with Album(out, recording.profile.camera.rate) as album:
                findings = again.run(lambda tick: None if album.full else album.add(report.picture_of(tick)))
    click.echo(json.dumps(report.as_json(findings)) if as_json else report.in_words(findings))
    if out and findings.ticks:
        click.echo(f"Saved {out}", err=as_json)
