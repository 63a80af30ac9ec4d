"""What a kind of model offers the converter: real inputs, and a way to measure it on unseen people."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from doorward.media.arrays import Floats, NetworkFunction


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
    measure_short: Callable[[NetworkFunction], Floats] | None = None
    """Voice: the same samples, cut as short as a reply at the door."""
    cohort: Callable[[NetworkFunction], Floats] | None = None
    """Encoders: unit embeddings of training people, to normalise scores against."""
    settings: Callable[[NetworkFunction], dict[str, Any]] | None = None
    """Thresholds fitted on the given network, for the model's `settings` in the manifest."""
    seconds: tuple[float, float] = (1.3, 2.7)
    """Voice: the median length of speech in `measure_short` and in `measure`."""
