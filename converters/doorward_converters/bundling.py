"""Writes converted models, with the rest from a base bundle, as a bundle."""

import io
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doorward.errors import InputError
from doorward.models.bundle import FORMAT, MANIFEST, Bundle, digest


@dataclass(frozen=True)
class Converted:
    """One model's share of a bundle: its entry in the manifest, and its files by name."""

    kind: str
    spec: dict[str, Any]
    files: dict[str, bytes]
    report: dict[str, Any] = field(default_factory=dict)
    builds: dict[str, bytes] = field(default_factory=dict)
    """Other builds by file name, for comparison. They stay out of the bundle."""

    @property
    def faults(self) -> list[str]:
        return [f"{self.kind}: {fault}" for fault in self.report.get("faults", [])]

    @property
    def worse(self) -> list[str]:
        """The ways in which it is clearly worse than the base bundle's model."""
        return [f"{self.kind}: {way}" for way in self.report.get("worse", [])]


def array_file(array: NDArray[Any]) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()


def write_builds(folder: Path, models: Sequence[Converted]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for model in models:
            for name, content in model.builds.items():
                (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"can't write to {folder}: {error.strerror}") from error


def check_destination(out: Path, replace: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. A bundle is a folder")
    if (out / MANIFEST).exists():
        if not replace:
            raise InputError(f"{out} already holds a bundle. Choose another folder, or pass --replace")
        Bundle.open(out)  # someone else's manifest.json is not ours to replace
    elif out.is_dir() and any(out.iterdir()):
        raise InputError(f"{out} is not empty and holds no bundle. Choose another folder")


def write(out: Path, models: Sequence[Converted], base: Bundle | None, replace: bool = False) -> Bundle:
    """Models that are not given come from `base`, with their calibration."""
    check_destination(out, replace)
    given = {model.kind for model in models}
    if len(given) < len(models):
        raise InputError("two of the models are of the same kind, and a bundle holds one of each")
    if given & {"face", "voice"}:
        given.add("bimodal")  # it would read the old encoders' vectors
    kept = [
        Converted(kind, spec, {name: base.files[name] for name in spec["files"]})
        for kind, spec in (base.manifest["models"] if base else {}).items()
        if base and kind not in given
    ]
    everything = sorted([*kept, *models], key=lambda model: model.kind)
    files: dict[str, bytes] = {}
    for model in everything:
        for name, content in model.files.items():
            if files.setdefault(name, content) != content:
                raise InputError(f"two models bring different files named {name}")
    manifest = {
        "format": FORMAT,
        "files": {name: digest(content) for name, content in sorted(files.items())},
        "models": {model.kind: {**model.spec, "files": sorted(model.files)} for model in everything},
    }
    files[MANIFEST] = (json.dumps(manifest, indent=1, allow_nan=False) + "\n").encode()
    stale = Bundle.open(out).files.keys() - files.keys() if (out / MANIFEST).exists() else set()
    try:
        out.mkdir(parents=True, exist_ok=True)
        # All is on the disk before anything is replaced, and the manifest moves last.
        with tempfile.TemporaryDirectory(dir=out) as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                Path(staging, name).replace(out / name)
        for name in stale:
            (out / name).unlink()
    except OSError as error:
        raise InputError(f"can't write the bundle to {out}: {error.strerror}") from error
    return Bundle.open(out)
