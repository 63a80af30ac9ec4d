"""What a kind of model offers the converter: real inputs, and a way to measure it on unseen people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from doorward.media.arrays import Floats, NetworkFunction


@dataclass(frozen=True, eq=False)
class DoorVectors:
    """The unit embeddings of a few people who enrol and reply at one simulated door."""

    enrolments: Sequence[Floats]
    """Each person's rows."""
    replies: Mapping[float, Floats]
    """A row for each reply, by the seconds to which they were cut."""
    speakers: NDArray[Any]
    """For each reply, its speaker's place in `enrolments`."""
    shared: bool
    """Whether enrolments and replies came through one and the same bad channel."""


@dataclass(frozen=True)
class HeldOut:
    """`people`, `corpora` and `sessions` have an entry for each validation sample."""

    inputs: Sequence[NDArray[Any]]
    """Real network inputs from training people, to calibrate the quantizer's ranges."""
    people: Sequence[str]
    corpora: Sequence[str]
    sessions: Sequence[str]
    measure: Callable[[NetworkFunction], Floats]
    """For each sample: an encoder's unit embedding, or another model's error from 0 to 1."""
    doors: Callable[[NetworkFunction], Sequence[DoorVectors]] | None = None
    """Voice: the validation people at simulated doors."""
    cohort: Callable[[NetworkFunction], Floats] | None = None
    """Encoders: unit embeddings of training people, to normalise scores against."""
    settings: Callable[[NetworkFunction], dict[str, Any]] | None = None
    """Thresholds fitted on the given network, for the model's `settings` in the manifest."""
