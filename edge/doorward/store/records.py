"""What the store keeps about a resident, and how it is packed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from doorward.arrays import Floats, Grey


class Person(msgspec.Struct, frozen=True):
    """Times are Unix seconds. `prompts` counts those since the last grant."""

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


def iso(seconds: float, zone: tzinfo | None = None) -> str:
    return datetime.fromtimestamp(seconds, zone).astimezone(zone).isoformat(timespec="seconds")


def pack(*groups: Sequence[NDArray[Any]]) -> bytes:
    return msgspec.msgpack.encode([[(a.dtype.str, a.shape, a.tobytes()) for a in group] for group in groups])


def unpack(content: bytes) -> list[list[NDArray[Any]]]:
    return [
        [np.frombuffer(data, dtype).reshape(shape).copy() for dtype, shape, data in group]
        for group in msgspec.msgpack.decode(content)
    ]
