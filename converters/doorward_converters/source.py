"""What is converted: a checkpoint of `doorward train`, or a Keras encoder of your own."""

import importlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from doorward.bundle import Bundle
from doorward.errors import InputError
from doorward.vision import inputs
from doorward_converters.quantize import input_shape
from doorward_training import checkpoint
from doorward_training.heldout import HeldOut

KINDS = ("detector", "landmarks", "face", "voice", "digits", "liveness")
VOICE_INPUTS = {"sinc_energy": "frames", "waveform": "samples"}
"""Each input kind, with the name of its length in the manifest."""


@dataclass(frozen=True)
class Source:
    kind: str
    model: Any
    recipe: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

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
    def from_keras(cls, path: Path, input_kind: str, base: Bundle | None) -> "Source":
        """The input's kind says which trait it encodes, and the model's first axis gives the size."""
        if input_kind not in (*inputs.KINDS, *VOICE_INPUTS):
            known = ", ".join([*inputs.KINDS, *VOICE_INPUTS])
            raise InputError(f"say what {path} takes, with --input and one of: {known}")
        try:
            model = keras.saving.load_model(path, compile=False)
            shape = input_shape(model)
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{path} can't be loaded as a built Keras model: {str(error)[:300]}") from error
        if not shape or not shape[0]:
            raise InputError(
                f"wrong shape: {model.name} takes {shape}, and its first axis needs a fixed size"
            )
        kind = "voice" if input_kind in VOICE_INPUTS else "face"
        spec = {"kind": input_kind, VOICE_INPUTS.get(input_kind, "size"): shape[0]}
        arrays = {}
        if input_kind == "sinc_energy":
            arrays["voice_bank"] = (base or Bundle.open()).array("voice_bank")
        return cls(kind, model, {"kind": kind, "input": spec, "own_model": path.name}, arrays)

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
