"""A bundle: a folder of int8 models and arrays, and the manifest that pins them."""

import hashlib
import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from doorward.errors import BundleError
from doorward.models.manifest import Manifest, ModelSpec

if TYPE_CHECKING:
    from doorward.models.network import Network

FORMAT = 1
MANIFEST = "manifest.json"
DEFAULT = Path(__file__).parent / "shipped"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Bundle:
    """Files are read and verified once, so replacing the folder never changes an open bundle."""

    path: Path
    manifest: dict[str, Any]
    """The document as it was written, to hash, store and copy. Code reads `models` and `spec` instead."""
    files: dict[str, bytes]
    threads: int = 1
    models: dict[str, ModelSpec] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "models", msgspec.convert(self.manifest, Manifest).models)
        except msgspec.ValidationError as error:
            raise BundleError(f"the manifest of the bundle in {self.path} is damaged: {error}") from error

    @classmethod
    def open(cls, path: Path | None = None, threads: int = 1) -> "Bundle":
        """Open the bundle in `path`, or the one that the package ships."""
        path = Path(path or DEFAULT)
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            if manifest["format"] != FORMAT:
                raise BundleError(
                    f"{path} has bundle format {manifest['format']}; this doorward reads format {FORMAT}"
                )
            files = {}
            for name, expected in manifest["files"].items():
                if Path(name).name != name:
                    raise BundleError(f"{path}: the manifest names {name}, which is outside the bundle")
                files[name] = (path / name).read_bytes()
                if digest(files[name]) != expected:
                    raise BundleError(f"{path / name} does not match its hash in the manifest")
        except OSError as error:
            raise BundleError(f"{path} is not a bundle: {error.filename}: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise BundleError(f"{path / MANIFEST} is damaged: {error!r}") from error
        return cls(path, manifest, files, threads)

    @property
    def id(self) -> str:
        """Follows from the files and their input preparation; templates of different ids never meet."""
        inputs = {name: spec.get("input") for name, spec in self.manifest.get("models", {}).items()}
        return digest(json.dumps([self.manifest["files"], inputs], sort_keys=True).encode())[:16]

    def spec(self, model: str) -> ModelSpec:
        """A model's entry in the manifest."""
        try:
            return self.models[model]
        except KeyError:
            raise BundleError(f"the bundle in {self.path} has no {model} model") from None

    def network(self, model: str) -> "Network":
        """A new interpreter for `model`.tflite."""
        from doorward.models.network import Network

        return Network(self._file(f"{model}.tflite"), self.threads)

    def array(self, name: str) -> NDArray[Any]:
        return np.load(io.BytesIO(self._file(f"{name}.npy")), allow_pickle=False)

    def _file(self, name: str) -> bytes:
        if name not in self.files:
            raise BundleError(f"the bundle in {self.path} has no {name}")
        return self.files[name]
