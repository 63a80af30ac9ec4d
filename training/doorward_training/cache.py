"""Prepared training data is kept, so that a resumed or repeated run starts at once."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def folder() -> Path:
    """`DOORWARD_CACHE`, or the user's cache folder. It holds faces and voices, so only the user may enter."""
    if not (name := os.environ.get("DOORWARD_CACHE")):
        import platformdirs

        name = platformdirs.user_cache_dir("doorward")
    path = Path(name)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def kept(kind: str, paths: Iterable[Path], recipe: object, prepare: Callable[[], Arrays]) -> Arrays:
    """What `prepare` returns, computed again only when the recipe or one of the files has changed."""
    state = hashlib.sha256(repr(recipe).encode())
    for path in paths:
        status = path.stat() if path.exists() else None
        state.update(f"{path} {status and (status.st_size, status.st_mtime_ns)}".encode())
    target = folder() / f"{kind}-{state.hexdigest()[:16]}.npz"
    if not target.exists():
        write(target, prepare())
    return dict(np.load(target))


def write(target: Path, arrays: dict[str, Any]) -> None:
    """Whole or not at all."""
    partial = target.with_suffix(f".{os.getpid()}.npz")
    np.savez(partial, **arrays)
    partial.replace(target)
