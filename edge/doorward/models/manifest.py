"""What a bundle's `manifest.json` holds, as types."""

from typing import Annotated, Any, TypedDict

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(gt=0)]


class InputSpec(TypedDict, total=False):
    """How a model's input is prepared. It stays a mapping, because training recipes hold the same entry."""

    kind: str
    size: Count
    eye_distance: Annotated[float, Meta(gt=0)]
    eye_height: float
    frames: Count
    samples: Count
    window: str
    mean: list[float]
    scale: list[float]
    channels_first: bool
    conditions: Annotated[int, Meta(ge=0)]
    """The last so many values of a voice model's output describe the recording, and not the speaker."""


class ModelSpec(Struct, frozen=True):
    """One model's entry. `training` and `accuracy` are records for people to read."""

    input: InputSpec = field(default_factory=InputSpec)
    output: list[Count] = field(default_factory=list)
    settings: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, Any] = field(default_factory=dict)
    """An encoder's score calibration, which `identity.calibration` reads and checks."""
    training: dict[str, Any] = field(default_factory=dict)
    accuracy: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)


class Manifest(Struct, frozen=True):
    format: int
    files: dict[str, str]
    """Each file's SHA-256, by its name."""
    models: dict[str, ModelSpec] = field(default_factory=dict)
