"""A trained model on disk: `model.keras` in float, `recipe.json`, and arrays that go into the bundle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.media.arrays import NetworkFunction

MODEL = "model.keras"
RECIPE = "recipe.json"


@dataclass(frozen=True)
class Checkpoint:
    model: keras.Model
    recipe: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def save(
    folder: Path, model: keras.Model, recipe: dict[str, Any], arrays: dict[str, NDArray[Any]] | None = None
) -> None:
    """The model is saved to compute in float32, whatever it trained in."""
    folder.mkdir(parents=True, exist_ok=True)
    in_float32(model).save(folder / MODEL)
    for name, array in (arrays or {}).items():
        np.save(folder / f"{name}.npy", array)
    (folder / RECIPE).write_text(json.dumps(recipe, indent=1) + "\n")


def load(folder: Path) -> Checkpoint:
    recipe = read_recipe(folder)
    try:
        model = keras.saving.load_model(folder / MODEL, compile=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{folder / MODEL} can't be loaded: {error}") from error
    return Checkpoint(model, recipe, {path.stem: np.load(path) for path in sorted(folder.glob("*.npy"))})


def read_recipe(folder: Path) -> dict[str, Any]:
    try:
        return json.loads((folder / RECIPE).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a checkpoint: {error}") from error


def in_float32(model: keras.Model) -> keras.Model:
    """A copy of a functional model, without mixed precision or an optimizer."""
    config = json.loads(
        model.to_json().replace('"mixed_bfloat16"', '"float32"').replace('"bfloat16"', '"float32"')
    )
    config.pop("compile_config", None)
    copy = keras.saving.deserialize_keras_object(config, {"FusedNorm": keras.layers.BatchNormalization})
    copy.set_weights(model.get_weights())
    return copy


def as_run(model: keras.Model) -> NetworkFunction:
    """The float model, callable as the edge package calls an int8 one."""
    return lambda values: np.asarray(model.predict_on_batch(values[None].astype(np.float32))[0], np.float32)
