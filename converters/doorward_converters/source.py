"""What is converted: a checkpoint of `doorward train`, or an encoder of your own."""

import importlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.models.bundle import Bundle, digest
from doorward_converters import from_onnx, quantize
from doorward_training import checkpoint
from doorward_training.heldout import HeldOut
from doorward_training.pretrained import InputOptions, PretrainedEncoder, formats, hub
from doorward_training.pretrained.inputs import shape_of

KINDS = ("detector", "landmarks", "face", "voice", "digits", "liveness")


@dataclass(frozen=True)
class Source:
    kind: str
    model: Any
    """The Keras model, if there is one."""
    recipe: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    tflite: bytes | None = None
    """The TFLite build of a user's own encoder, which is made early so that a fault shows at once."""

    @property
    def name(self) -> str:
        return self.recipe.get("own_model") or self.model.name

    @property
    def is_encoder(self) -> bool:
        return self.kind in ("face", "voice")

    @classmethod
    def from_checkpoint(cls, folder: Path) -> "Source":
        kind = kind_of(folder)
        if kind not in KINDS:
            raise InputError(f"{folder} holds a model of the kind {kind!r}, not one of {', '.join(KINDS)}")
        importlib.import_module(f"doorward_training.{kind}")  # registers the kind's own layers with Keras
        loaded = checkpoint.load(folder)
        return cls(kind, loaded.model, loaded.recipe, loaded.arrays)

    @classmethod
    def from_file(cls, name: str, options: InputOptions, base: Bundle | None) -> "Source":
        """An ONNX, TFLite or Keras encoder, by its path or its hub address."""
        encoder = PretrainedEncoder.open(name, options, base)
        path, model = encoder.path, encoder.file.keras_model
        if model is not None:
            tflite = quantize.export(model, shape_of(encoder.spec))
        elif path.suffix.lower() == ".onnx":
            encoder, tflite = from_onnx.to_tflite(encoder, options)
        else:
            tflite = formats.loading_at(path.read_bytes(), (1, *shape_of(encoder.spec)))
        recipe = {
            "kind": encoder.trait,
            "input": encoder.spec,
            "own_model": name if name.startswith(hub.SCHEME) else path.name,
            "sha256": digest(path.read_bytes()),
        }
        arrays = {} if encoder.bank is None else {"voice_bank": encoder.bank}
        return cls(encoder.trait, model, recipe, arrays, tflite)

    def held_out(self, data: Sequence[Path], folder: Path | None = None) -> HeldOut:
        """Calibration inputs and validation people from `data`. `folder` is the checkpoint, if any."""
        package = importlib.import_module(f"doorward_training.{self.kind}")
        if folder:
            return package.held_out(folder, list(data))
        with tempfile.TemporaryDirectory() as stand_in:
            Path(stand_in, checkpoint.RECIPE).write_text(json.dumps(self.recipe))
            for name, array in self.arrays.items():
                np.save(Path(stand_in, name), array)
            return package.held_out(Path(stand_in), list(data))


def kind_of(folder: Path) -> Any:
    recipe = checkpoint.read_recipe(folder)
    return recipe.get("kind") if isinstance(recipe, dict) else None
