"""Measure the liveness check: how many prints, moved photos and live faces pass each of its parts."""

from pathlib import Path
from typing import Literal

import click

from doorward.errors import DoorwardError
from doorward.models.bundle import Bundle
from doorward.speech.listener import Listener
from doorward.vision.detect import FaceFinder
from doorward.vision.liveness import Liveness
from doorward_training import manifest
from doorward_training.liveness import nuaa
from doorward_training.liveness.measure import LivenessMeter, Outcomes

EXISTING = click.Path(exists=True, path_type=Path)


def show(outcomes: Outcomes) -> None:
    for name, passed in sorted(outcomes.items()):
        click.echo(f"{name:<42}{sum(passed):>6} of {len(passed):<6}{sum(passed) / len(passed):>7.1%} pass")


@click.command(help=__doc__, no_args_is_help=True)
@click.option("--nuaa", "videos", type=EXISTING, help="The NUAA folder.")
@click.option("--lists", type=click.Choice(["test", "train"]), default="test", help="Which of NUAA's lists.")
@click.option("--faces", type=EXISTING, multiple=True, help="Pictures of live people, for the texture part.")
@click.option("--clips", type=EXISTING, help="Portraits to make simulated clips of, for the motion part.")
@click.option("--talking", type=EXISTING, help="A list of videos of people talking.")
@click.option("--skip", type=click.IntRange(0), default=0, help="Leave out so many at that list's start.")
@click.option("--every", type=click.IntRange(1), default=1, help="Of the rest, take one in so many.")
@click.option("--bundle", "folder", type=EXISTING, help="By default, the shipped one.")
def main(
    videos: Path | None,
    lists: Literal["train", "test"],
    faces: tuple[Path, ...],
    clips: Path | None,
    talking: Path | None,
    skip: int,
    every: int,
    folder: Path | None,
) -> None:
    try:
        bundle = Bundle.open(folder)
        meter = LivenessMeter(FaceFinder.of(bundle), Liveness.of(bundle))
        if videos:
            show(meter.windows(nuaa.read(videos, lists)))
            show(meter.silent(nuaa.read(videos, lists)))
        for source in faces:
            show({f"texture: {source.name}": meter.stills(manifest.read([source]))})
        if clips:
            show(meter.simulated(manifest.read([clips])))
        if talking:
            paths = [sample.path for sample in manifest.read([talking])]
            show(meter.talking(paths[skip::every], Listener.of(bundle)))
    except DoorwardError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
