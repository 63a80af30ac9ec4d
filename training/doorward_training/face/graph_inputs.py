"""The edge package's input preparation, inside the training graph, so that a GPU is fed plain crops.

Pictures are (batch, side, side), in grey levels. A test holds `prepare` equal to `doorward.vision.inputs`.
"""

from typing import Any

from keras import ops

from doorward.vision.inputs import FLAT, MOST_DEVIATIONS
from doorward.vision.lbp import NEIGHBOURS

Tensor = Any


def prepare(kind: str, grey: Tensor) -> Tensor:
    centred = grey - ops.mean(grey, axis=(1, 2), keepdims=True)
    deviation = ops.sqrt(ops.mean(ops.square(centred), axis=(1, 2), keepdims=True))
    standardised = ops.clip(centred / (deviation + FLAT), -MOST_DEVIATIONS, MOST_DEVIATIONS)
    if kind == "grey":
        return standardised[..., None]
    bits = [ops.cast(near >= grey, "float32") for near in _neighbours(grey, NEIGHBOURS)]
    if kind == "lbp_codes":
        return sum(bit * (2**n / 255) for n, bit in enumerate(bits))[..., None]  # type: ignore[index]
    planes = [2 * bit - 1 for bit in bits]
    return ops.stack(planes if kind == "lbp_bits" else [*planes, standardised], axis=-1)


def _neighbours(grey: Tensor, offsets: Any) -> list[Tensor]:
    side = grey.shape[1]
    padded = ops.concatenate([grey[:, :1], grey, grey[:, -1:]], axis=1)
    padded = ops.concatenate([padded[:, :, :1], padded, padded[:, :, -1:]], axis=2)
    return [padded[:, 1 + y : 1 + y + side, 1 + x : 1 + x + side] for y, x in offsets]
