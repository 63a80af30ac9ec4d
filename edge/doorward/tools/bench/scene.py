"""What is timed: a staged resident, enrolled in a home that is thrown away afterwards."""

import tempfile
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from doorward.identity.gallery import Template
from doorward.media.arrays import Floats, Grey
from doorward.media.sound import RATE
from doorward.models.bundle import Bundle
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import Actor

NAME = "Resident"
PROMPT = "4719"
SPEECH_SECONDS = 3


@dataclass(frozen=True, eq=False)
class Scene:
    """`frame` is 640x480, and `speech` is digits for the whole of 3 s. Both are in files too, for others."""

    bundle: Bundle
    home: Home
    actor: Actor
    template: Template
    frame: Grey
    speech: Floats
    frame_file: Path
    speech_file: Path

    def gallery(self, size: int) -> list[Template]:
        """The resident, among random others: matching takes as long whoever they are."""
        random, own = np.random.default_rng(0), self.template

        def like(rows: Floats) -> Floats:
            return random.standard_normal(rows.shape, np.float32)

        return [own, *(Template(f"Other {n}", like(own.faces), like(own.voices)) for n in range(1, size))]


def write_wav(path: Path, samples: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())


@contextmanager
def staged(bundle: Bundle) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(prefix="doorward-bench-") as name:
        folder = Path(name)
        home, actor = Home(folder / "home"), cast.hopper(bundle)
        with home.store() as store:
            store.bundles.adopt(bundle)
            cast.enrol(home, NAME, actor)
            [template] = store.people.templates(bundle.id)
        frame, speech = actor.frame(), actor.reply(PROMPT + "2853604719")[: SPEECH_SECONDS * RATE]
        cv2.imwrite(str(folder / "frame.png"), frame)
        write_wav(folder / "speech.wav", speech)
        yield Scene(bundle, home, actor, template, frame, speech, folder / "frame.png", folder / "speech.wav")
