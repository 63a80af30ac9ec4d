"""From what the user says of a model's input, and from its shape, to the manifest's `input` entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from doorward.errors import InputError
from doorward.speech import fbank
from doorward_training.pretrained.formats import Shape


@dataclass(frozen=True)
class InputKind:
    trait: str
    length: str
    """The manifest's name for the side of a face, or for the length of speech."""
    channels: int | None
    usual: int | None = None
    """The length for a dynamic axis, if the kind has a customary one."""

    def shape(self, length: Any, channels_first: bool = False) -> tuple[Any, ...]:
        lengths = (length,) * (2 if self.trait == "face" else 1)
        if not self.channels:
            return lengths
        return (self.channels, *lengths) if channels_first else (*lengths, self.channels)

    def layout_of(self, shape: Shape) -> tuple[int | None, bool] | None:
        """The length, and whether channels come first, if a model of this shape can take the kind."""
        for channels_first in (False, True):
            wanted = self.shape(None, channels_first)
            if len(wanted) == len(shape) and all(a in (None, b) for a, b in zip(wanted, shape, strict=True)):
                lengths = {b for a, b in zip(wanted, shape, strict=True) if b and not a}
                if len(lengths) < 2:
                    return max(lengths, default=None), channels_first
        return None


KINDS = {
    "rgb": InputKind("face", "size", 3, usual=112),
    "grey": InputKind("face", "size", 1),
    "lbp_codes": InputKind("face", "size", 1),
    "lbp_bits": InputKind("face", "size", 8),
    "lbp_planes": InputKind("face", "size", 9),
    "fbank": InputKind("voice", "frames", fbank.BANDS, usual=200),
    "sinc_energy": InputKind("voice", "frames", 64),
    "waveform": InputKind("voice", "samples", None),
}


@dataclass(frozen=True)
class InputOptions:
    """The options `--input`, `--length`, `--mean`, `--scale` and `--window`."""

    kind: str = ""
    length: int | None = None
    mean: Sequence[float] = ()
    scale: Sequence[float] = ()
    window: str = ""

    def check(self, name: str) -> InputKind:
        """Checks all that needs no look at the model `name`."""
        if self.kind not in KINDS:
            raise InputError(f"say what {name} takes, with --input and one of: {', '.join(KINDS)}")
        kind = KINDS[self.kind]
        for flag, values in (("--mean", self.mean), ("--scale", self.scale)):
            if values and self.kind not in ("rgb", "fbank"):
                raise InputError(f"{flag} is for --input rgb or fbank, not {self.kind}. Leave it out")
            if len(values) not in (0, 1, kind.channels):
                raise InputError(f"{flag} has {len(values)} values. Give one, or {kind.channels}")
        if 0 in self.scale:
            raise InputError("--scale multiplies the input, so it can't be 0")
        if self.window and (self.kind != "fbank" or self.window not in fbank.WINDOWS):
            raise InputError(f"--window is for --input fbank, and is one of: {', '.join(fbank.WINDOWS)}")
        return kind

    def spec(self, name: str, shape: Shape) -> dict[str, Any]:
        kind = self.check(name)
        if not (layout := kind.layout_of(shape)):
            fitting = [other for other, each in KINDS.items() if each.layout_of(shape)]
            way_out = f"Try --input {' or '.join(fitting)}" if fitting else "Export it with that input"
            raise InputError(
                f"wrong shape: {name} takes {_written(shape)}, but --input {self.kind} gives "
                f"{_written(kind.shape(kind.length))}, with channels last or first. {way_out}"
            )
        fixed, channels_first = layout
        if fixed and self.length not in (None, fixed):
            raise InputError(f"{name} has a fixed shape, {_written(shape)}. Leave out --length")
        if not (length := fixed or self.length or kind.usual):
            raise InputError(
                f"{name} has a dynamic shape, {_written(shape)}. Set its {kind.length} with --length"
            )
        given: dict[str, Any] = {"mean": list(self.mean), "scale": list(self.scale), "window": self.window}
        given["channels_first"] = channels_first
        return {"kind": self.kind, kind.length: length} | {
            key: value for key, value in given.items() if value
        }


def shape_of(spec: dict[str, Any]) -> tuple[int, ...]:
    """The shape of the inputs that an `input` entry describes."""
    kind = KINDS[spec["kind"]]
    return kind.shape(spec[kind.length], spec.get("channels_first", False))


def _written(shape: Sequence[Any]) -> str:
    return f"({', '.join(str(n or 'any') for n in shape)})"
