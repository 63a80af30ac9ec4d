"""Files that only their owner can read, and that a power cut leaves either old or new."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from doorward.errors import StoreError

DRAFT = ".*.????????.draft"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file to fill. It becomes `path` only if the block ends well."""
    try:
        with _held_draft(path) as draft:
            yield draft
            sync(draft)
            draft.replace(path)
            sync(path.parent)
    except OSError as error:
        raise StoreError(f"can't write {path}: {error.strerror}") from error


def write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def noted(draft: Path, folder: Path) -> Iterator[None]:
    """Leave a link to a draft that lies elsewhere, so that sweeping `folder` finds it too."""
    link = folder / f"{draft.name}-link"
    with suppress(OSError):  # a read-only card is just when a backup is wanted
        link.symlink_to(draft.absolute())
    try:
        yield
    finally:
        with suppress(OSError):
            link.unlink()


def sweep(folder: Path) -> None:
    """Delete the drafts that killed processes left in `folder`, or noted there, as far as can be done now."""
    for draft in folder.glob(DRAFT):
        discard(draft)
    for link in folder.glob(f"{DRAFT}-link"):
        with suppress(OSError):
            # The note outlives a draft that can't be seen, whose disk may be plugged in again.
            if (draft := link.readlink()).match(DRAFT) and discard(draft):
                link.unlink()


def discard(draft: Path) -> bool:
    """Delete a draft and its journal, unless a process is still writing it."""
    try:
        with draft.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _delete(draft)
    except OSError:
        return False
    return True


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _held_draft(path: Path) -> Iterator[Path]:
    """A new file beside `path`, under a lock that the kernel releases however the process ends."""
    while True:
        descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", suffix=".draft", dir=path.parent)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if Path(name).exists():  # or else a sweep came before the lock
                yield Path(name)
                return
        finally:
            _delete(Path(name))
            os.close(descriptor)


def _delete(draft: Path) -> None:
    Path(f"{draft}-journal").unlink(missing_ok=True)
    draft.unlink(missing_ok=True)
