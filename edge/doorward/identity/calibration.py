"""What a score means: its log-likelihood ratio, its floor, and the threshold for a false-accept rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from doorward.errors import BundleError, InputError
from doorward.identity.cohort import UNBOUNDED
from doorward.identity.conditions import ConditionShift
from doorward.media.arrays import Floats
from doorward.models.manifest import ModelSpec

STEPS_PER_DECADE = 8
"""Entry k of a tail is the ratio that `floor_rate / 10 ** (k / STEPS_PER_DECADE)` of impostors exceed."""
TAIL_DECADES = 10
HEADROOM = 4
"""The threshold aims this far under the stated rate. Half is for traits that are not independent (a stranger
of the resident's sex is nearer in both), half for people unlike the validation set."""


@dataclass(frozen=True)
class ScoreScale:
    """A score's natural log-likelihood ratio is `slope * score + offset`. It must exceed `floor`."""

    seconds: float
    slope: float
    offset: float
    floor: float


@dataclass(frozen=True)
class Calibration:
    """One score's calibration, as `doorward convert` fits it on validation people."""

    scales: Sequence[ScoreScale]
    """By rising length of speech. A face has one."""
    floor_rate: float
    """The share of impostors that pass the floor."""
    tail: Sequence[float]
    """Impostors' ratios from the floor up, as far as the validation set could measure them."""
    cohort_top: int = 0
    """Scores are normalised by this many nearest cohort members. With 0, they are plain cosines."""
    cohort_least: Sequence[float] = UNBOUNDED
    shift: ConditionShift = field(default_factory=ConditionShift)
    """It is taken from the score first."""

    @classmethod
    def read(cls, spec: ModelSpec) -> "Calibration":
        """From a model's entry in a manifest."""
        try:
            calibration = msgspec.convert(spec.calibration, cls)
        except msgspec.ValidationError as error:
            raise BundleError(f"the bundle's score calibration is missing or damaged: {error}") from error
        parts = *(vars(scale).values() for scale in calibration.scales), *vars(calibration.shift).values()
        numbers = [*calibration.tail, *calibration.cohort_least, *(n for part in parts for n in part)]
        sound = (
            calibration.scales
            and calibration.tail
            and all(map(math.isfinite, numbers))
            and all(scale.slope > 0 for scale in calibration.scales)
            and 0 < calibration.floor_rate < 1
            and calibration.cohort_top >= 0
            and len(calibration.cohort_least) == 2
            and calibration.cohort_least[1] > 0
            and all(
                len(weights) == spec.input.get("conditions", 0)
                for weights in vars(calibration.shift).values()
            )
        )
        if not sound:
            raise BundleError("the bundle's score calibration holds impossible values")
        return calibration

    def at(self, seconds: float = 0.0) -> ScoreScale:
        """The scale for so much speech: interpolated, and constant beyond the lengths that were fitted."""
        low = high = self.scales[0]
        for high in self.scales:
            if seconds <= high.seconds:
                break
            low = high
        if low is high:
            return low
        share = (seconds - low.seconds) / (high.seconds - low.seconds)
        return ScoreScale(
            *(a + share * (b - a) for a, b in zip(vars(low).values(), vars(high).values(), strict=True))
        )

    def impostors(self) -> tuple[Floats, Floats]:
        """The ratios that impostors reach above the floor, rounded up, and the share that reaches each.

        Past the measured tail, each tenth of the rate costs ln 10: a true ratio falls at least so fast.
        """
        steps = np.arange(max(TAIL_DECADES * STEPS_PER_DECADE, len(self.tail)) + 1)
        beyond = np.arange(1, len(steps) - len(self.tail) + 1) * math.log(10) / STEPS_PER_DECADE
        ratios = np.concatenate([self.tail, self.tail[-1] + beyond])
        return ratios[1:], -np.diff(self.floor_rate / 10 ** (steps / STEPS_PER_DECADE))


def rate_per_comparison(people: int, false_accept_rate: float, gallery_false_accept_rate: float) -> float:
    """The stricter of the two stated rates, for a gallery of so many people."""
    for rate in (false_accept_rate, gallery_false_accept_rate):
        if not 0 < rate < 1:
            raise InputError(f"a false-accept rate must lie between 0 and 1, not {rate}")
    return min(false_accept_rate, gallery_false_accept_rate / max(people, 1))


def threshold(rate: float, *parts: Calibration) -> float:
    """The sum of ratios that at most `rate` of impostors exceed while also passing each part's floor."""
    sums, shares = np.zeros(1), np.ones(1)
    for part in parts:
        ratios, share = part.impostors()
        sums, shares = np.add.outer(sums, ratios).ravel(), np.outer(shares, share).ravel()
    order = np.argsort(sums)[::-1]
    allowed = np.searchsorted(shares[order].cumsum(), rate / HEADROOM, side="right")
    return float(sums[order[min(int(allowed), len(order) - 1)]])
