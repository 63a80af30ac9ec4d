"""Measure the liveness check: how many prints, moved photos and live faces pass each of its parts."""

from pathlib import Path
from typing import Literal

import click

from doorward.bundle import Bundle
from doorward.errors import DoorwardError
from doorward.vision.detect import FaceFinder
from doorward.vision.liveness import Liveness
from doorward_training import manifest
from doorward_training.liveness import nuaa
from doorward_training.liveness.measure import Meter, Outcomes

EXISTING = click.Path(exists=True, path_type=Path)


def show(outcomes: Outcomes) -> None:
    for name, passed in sorted(outcomes.items()):
        click.echo(f"{name:<42}{sum(passed):>6} of {len(passed):<6}{sum(passed) / len(passed):>7.1%} pass")


@click.command(help=__doc__, no_args_is_help=True)
@click.option("--nuaa", "videos", type=EXISTING, help="The NUAA folder.")
@click.option("--lists", type=click.Choice(["test", "train"]), default="test", help="Which of NUAA's lists.")
@click.option("--faces", type=EXISTING, multiple=True, help="Pictures of live people, for the texture part.")
@click.option("--clips", type=EXISTING, help="Portraits to make simulated clips of, for the motion part.")
@click.option("--bundle", "folder", type=EXISTING, help="By default, the shipped one.")
def main(
    videos: Path | None,
    lists: Literal["train", "test"],
    faces: tuple[Path, ...],
    clips: Path | None,
    folder: Path | None,
) -> None:
    try:
        bundle = Bundle.open(folder)
        meter = Meter(FaceFinder.of(bundle), Liveness.of(bundle))
        if videos:
            show(meter.windows(nuaa.read(videos, lists)))
        for source in faces:
            show({f"texture: {source.name}": meter.stills(manifest.read([source]))})
        if clips:
            show(meter.simulated(manifest.read([clips])))
    except DoorwardError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
