"""A face or speaker encoder from a file, a hub or a checkpoint, fed as the door would feed it."""

import importlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from doorward.errors import InputError
from doorward.identity.conditions import split_conditions
from doorward.media.arrays import Floats, Grey, NetworkFunction, unit
from doorward.models.bundle import Bundle
from doorward.speech.encoder import VoiceEncoder
from doorward.speech.silence import HOP
from doorward.speech.sinc import FrontEnd
from doorward.vision.align import CropGeometry
from doorward.vision.encoder import FaceEncoder, view_of
from doorward_training.pretrained import formats, hub
from doorward_training.pretrained.inputs import KINDS, InputOptions, shape_of


@dataclass(frozen=True)
class PretrainedEncoder:
    path: Path
    spec: dict[str, Any]
    """Its `input` entry in a manifest."""
    file: formats.ModelFile
    run: NetworkFunction
    bank: Floats | None = None
    """The sinc bank, for a `sinc_energy` input."""

    @classmethod
    def open(
        cls, name: str | Path, options: InputOptions | None = None, base: Bundle | None = None
    ) -> "PretrainedEncoder":
        """A checkpoint folder knows its input, and a file needs `options`. The model is run once, as a check.

        A file that takes `sinc_energy` gets the bank of `base`, or of the shipped bundle.
        """
        options = options or InputOptions()
        if not str(name).startswith(hub.SCHEME) and hub.locate(name).is_dir():
            return cls._of_checkpoint(Path(name))
        options.check(str(name))
        path = hub.locate(name)
        file = formats.read(path)
        spec = options.spec(path.name, file.shape)
        bank = (base or Bundle.open()).array("voice_bank") if spec["kind"] == "sinc_energy" else None
        return cls(path, spec, file, _checked(path.name, file, shape_of(spec)), bank)

    @classmethod
    def _of_checkpoint(cls, folder: Path) -> "PretrainedEncoder":
        from doorward_training import checkpoint

        recipe = checkpoint.read_recipe(folder)
        if recipe.get("kind") not in ("face", "voice"):
            raise InputError(f"{folder} is not the checkpoint of a face or voice encoder")
        importlib.import_module(f"doorward_training.{recipe['kind']}")  # registers its layers with Keras
        file, bank = formats.read(folder / checkpoint.MODEL), folder / "voice_bank.npy"
        return cls(folder, recipe["input"], file, file.runner(()), np.load(bank) if bank.exists() else None)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def trait(self) -> str:
        """Either "face" or "voice"."""
        return KINDS[self.spec["kind"]].trait

    @property
    def view(self) -> CropGeometry:
        """How a face must be cropped for `faces`."""
        return view_of(self.spec)

    def faces(self, crops: Iterable[Grey]) -> Floats:
        """A unit vector for each crop."""
        encoder = FaceEncoder(self.run, self.spec)
        return unit(np.stack([encoder.embed_crop(crop) for crop in crops]))

    def voices(self, clips: Iterable[Floats]) -> Floats:
        """A unit vector for each clip of 16 kHz speech, which may have any length from 0.1 s."""
        encoder = VoiceEncoder(self.run, self.spec)
        vectors = np.stack([encoder.embed(self._frames(clip)) for clip in clips])
        return split_conditions(unit(vectors), self.spec.get("conditions", 0))[0]

    def _frames(self, samples: Floats) -> Floats:
        if self.bank is None:
            return samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
        return FrontEnd(self.bank).feed(samples)


def _checked(name: str, file: formats.ModelFile, shape: tuple[int, ...]) -> NetworkFunction:
    try:
        run = file.runner(shape)
        output = np.asarray(run(np.random.default_rng(0).random(shape, np.float32)))
    except Exception as error:  # each runtime has errors of its own
        if custom := re.search(r"(?:custom op: (?:ONNX_)?|\(Flex)(\w+)", str(error)):
            raise InputError(
                f"TFLite can't run {name}: unsupported operator {custom[1]}. Export the model without it"
            ) from error
        way_out = "Try another --length" if None in file.shape else "Export it with standard operators only"
        raise InputError(
            f"{name} does not run on an input of {shape}: {formats.brief(error)} {way_out}"
        ) from error
    if output.size < 2 or output.size != max(output.shape):
        raise InputError(
            f"wrong shape: an encoder gives one vector, but {name} gives {output.shape}. "
            "Export it up to its embedding, after any pooling"
        )
    return run
