"""What the store keeps about a resident, and how it is packed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from doorward.arrays import Floats, Grey

# The times that every zone can show.
EARLIEST = datetime(1, 1, 4, tzinfo=UTC).timestamp()
LATEST = datetime(9999, 12, 28, tzinfo=UTC).timestamp()


class Rules(msgspec.Struct, frozen=True):
    """When a resident may enter: their weekly hours, and the Unix time at which their access ends."""

    schedule: str | None = None
    expires: float | None = None


class Person(msgspec.Struct, frozen=True):
    """Times are Unix seconds. `prompts` counts those since the last grant.

    `damaged` says that their template for the active bundle can't be read. It is found anew at each look-up.
    """

    id: int
    name: str
    enrolled: float
    consent: str = ""
    suspended: bool = False
    schedule: str | None = None
    expires: float | None = None
    prompts: int = 0
    faces: int = 0
    voices: int = 0
    damaged: bool = False

    @property
    def rules(self) -> Rules:
        return Rules(self.schedule, self.expires)

    def as_dict(self, zone: tzinfo | None = None) -> dict[str, Any]:
        expires = None if self.expires is None else iso(self.expires, zone)
        return msgspec.structs.asdict(self) | {"enrolled": iso(self.enrolled, zone), "expires": expires}


@dataclass(frozen=True)
class Enrolment:
    """Embeddings by one bundle, and the samples from which any later bundle can make its own."""

    bundle_id: str
    faces: Floats
    voices: Floats
    portraits: Sequence[Grey]
    clips: Sequence[Floats]


def showable(seconds: float) -> float:
    return min(max(seconds, EARLIEST), LATEST)


def iso(seconds: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(showable(seconds), zone).astimezone(zone).isoformat(timespec="seconds")


def pack(*groups: Sequence[NDArray[Any]]) -> bytes:
    return msgspec.msgpack.encode([[(a.dtype.str, a.shape, a.tobytes()) for a in group] for group in groups])


def unpack(content: bytes) -> list[list[NDArray[Any]]]:
    return [
        [np.frombuffer(data, dtype).reshape(shape).copy() for dtype, shape, data in group]
        for group in msgspec.msgpack.decode(content)
    ]
