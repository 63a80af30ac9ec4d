"""What the store keeps about a resident, and how it is packed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from doorward.media.arrays import Floats, Grey


@dataclass(frozen=True)
class Enrolment:
    """Embeddings by one bundle, and the samples from which any later bundle can make its own."""

    bundle_id: str
    faces: Floats
    voices: Floats
    portraits: Sequence[Grey]
    clips: Sequence[Floats]


def pack(*groups: Sequence[NDArray[Any]]) -> bytes:
    return msgspec.msgpack.encode([[(a.dtype.str, a.shape, a.tobytes()) for a in group] for group in groups])


def unpack(content: bytes) -> list[list[NDArray[Any]]]:
    return [
        [np.frombuffer(data, dtype).reshape(shape).copy() for dtype, shape, data in group]
        for group in msgspec.msgpack.decode(content)
    ]


def pack_optional(*arrays: Floats | None) -> bytes:
    return pack(*([] if array is None else [np.asarray(array, np.float32)] for array in arrays))


def unpack_optional(content: bytes) -> list[Floats | None]:
    return [group[0] if group else None for group in unpack(content)]
