"""A frame and a block of sound, each with the monotonic time of its capture."""

from dataclasses import dataclass

from doorward.media.arrays import Floats, Grey
from doorward.media.sound import RATE


@dataclass(frozen=True)
class Frame:
    grey: Grey
    time: float


@dataclass(frozen=True)
class Sound:
    samples: Floats
    time: float
    """When the first sample was captured."""
    after_gap: bool = False
    """Sound was lost just before this."""

    @property
    def end(self) -> float:
        return self.time + len(self.samples) / RATE
