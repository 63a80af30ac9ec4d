"""Reading a home's doorward.toml, as any editor may have saved it."""

from pathlib import Path

from doorward.errors import InputError
from doorward.media.tables import read_text
from doorward.settings import LockSettings, Settings, parse, parse_lock


def text_of(path: Path) -> str:
    """A settings file's text. A missing or empty file says nothing, so every default applies."""
    try:
        empty = path.stat().st_size <= len("\ufeff".encode())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from error
    return "" if empty else read_text(path).removeprefix("\ufeff")


def read(path: Path) -> Settings:
    return parse(text_of(path), path)


def read_lock(path: Path) -> LockSettings:
    return parse_lock(text_of(path), path)
