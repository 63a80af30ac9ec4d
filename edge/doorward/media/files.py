"""Opening the files that users name or upload."""

import os
import stat
import unicodedata
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from doorward.errors import InputError

MAX_BYTES = 1_000_000_000
IMAGE_ENDINGS = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".webp",
        ".heic",
        ".heif",
        ".tif",
        ".tiff",
        ".bmp",
        ".pgm",
        ".ppm",
        ".gif",
    ]
)
SOUND_ENDINGS = frozenset(
    [
        ".wav",
        ".flac",
        ".mp3",
        ".ogg",
        ".oga",
        ".opus",
        ".m4a",
        ".aac",
        ".aif",
        ".aiff",
        ".caf",
        ".amr",
        ".wma",
        ".sph",
        ".ac3",
        ".au",
        ".mka",
        ".mp2",
        ".w64",
        ".wv",
    ]
)
VIDEO_ENDINGS = frozenset(
    {".mp4", ".mov", ".m4v", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".ogv"}
    | {".mpg", ".mpeg", ".vob", ".mod", ".ts", ".mts", ".m2ts", ".flv", ".dav", ".mxf", ".dv"}
    | {".h264", ".264", ".h265", ".265", ".hevc"}
)


@dataclass(frozen=True)
class Upload:
    """An open, seekable file, and the name that messages call it by."""

    name: str
    file: BinaryIO

    def __str__(self) -> str:
        return self.name


Source = str | PathLike[str] | Upload


@contextmanager
def opened(source: Source, max_bytes: int = MAX_BYTES) -> Iterator[BinaryIO]:
    """The bytes of a file that is neither empty nor past the size limit."""
    if isinstance(source, Upload):
        _check_size(source, source.file.seek(0, 2), max_bytes)
        source.file.seek(0)
        yield source.file
        return
    path = Path(source)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"can't read {source}: it is not a file")
        _check_size(source, status.st_size, max_bytes)
        file = path.open("rb")
    except (OSError, ValueError) as error:
        raise InputError(f"can't read {source}: {getattr(error, 'strerror', error)}") from error
    with file:
        yield file


def _check_size(source: Source, size: int, max_bytes: int) -> None:
    if size == 0:
        raise InputError(f"can't read {source}: the file is empty. Copy it again")
    if size > max_bytes:
        raise InputError(f"{source} is larger than the limit of {max_bytes // 10**6} MB. Use a smaller file")


def within(folder: Path, endings: Container[str]) -> list[Path]:
    """The media in a folder and below it, without hidden files (.DS_Store, ._a.jpg) or other strays."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in endings
        and not any(part.startswith((".", "__MACOSX", "@eaDir")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )


def listed(folder: Path, written: str) -> Path:
    """The file that a list means, whichever way its slashes lean and the disk composes its accents."""
    written = written.replace("\\", "/")
    if written.isascii():
        return folder / written
    forms = [folder / written, *(folder / unicodedata.normalize(form, written) for form in ("NFC", "NFD"))]
    return next(filter(os.path.exists, forms), forms[0])


def is_folder(path: str | PathLike[str]) -> bool:
    """False for an empty or impossible name too, so that opening it says what is wrong."""
    return os.path.isdir(path)  # noqa: PTH112
