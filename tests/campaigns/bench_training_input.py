"""Time training's input pipeline on 500 photos and 500 recordings, and on ten times as many.

Needs the [train] extra. Prints milliseconds: the first read, a later one from the cache, and one batch.
"""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np

from doorward.models.bundle import Bundle
from doorward.tools.bench import timing
from doorward.tools.bench.scene import Scene, staged
from doorward.vision.encoder import view_of
from doorward_training.face import crops
from doorward_training.sound import recordings
from doorward_training.sound.channel import Channels
from doorward_training.sound.features import warped_fronts
from doorward_training.voice.batches import FRAMES, Batches, Speakers
from doorward_training.voice.recipe import ROWS

PER_PERSON = 10


def corpus(original: Path, count: int) -> list[Path]:
    folder = original.with_name(f"{original.stem}-{count}")
    for number in range(count):
        (person := folder / f"person{number // PER_PERSON}").mkdir(parents=True, exist_ok=True)
        shutil.copy(original, person / f"{number}{original.suffix}")
    return [folder]


def measure(scene: Scene, count: int) -> dict[str, float]:
    cv2.imwrite(str(photo := scene.frame_file.with_suffix(".jpg")), scene.frame)
    view = view_of(scene.bundle.spec("face").input)
    faces = partial(crops.prepare, corpus(photo, count), view, scene.bundle)
    voices = partial(recordings.load, corpus(scene.speech_file, count))
    seconds = {
        f"{name}, {when}": timing.timed(load)
        for name, load in (("faces", faces), ("voices", voices))
        for when in ("first", "cached")
    }
    loaded = voices()
    batches = Batches(Speakers(loaded), Channels(loaded), ROWS, FRAMES, augment=True)
    fronts = warped_fronts(scene.bundle.array("voice_bank"))
    batch = partial(batches.of_energy, fronts, np.random.default_rng(0))
    seconds[f"a batch of {ROWS} voice crops"] = float(np.median([timing.timed(batch) for _ in range(9)]))
    return {name: round(1000 * taken, 1) for name, taken in seconds.items()}


@click.command(help=__doc__)
@click.option("--files", "counts", type=click.IntRange(20), multiple=True, default=(500, 5000))
def main(counts: tuple[int, ...]) -> None:
    with timing.threads(1), staged(Bundle.open()) as scene:
        os.environ["DOORWARD_CACHE"] = str(scene.home.path / "cache")
        click.echo(json.dumps({f"{count} files": measure(scene, count) for count in counts}, indent=1))


if __name__ == "__main__":
    main()
