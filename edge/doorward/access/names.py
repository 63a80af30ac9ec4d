"""Residents' names: any printable text, kept as it was typed."""

import unicodedata

from doorward.errors import InputError

MAX_LENGTH = 64
JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling


def composed(name: str) -> str:
    """Without the differences that nobody can see: a Mac's two-character "ë", or a no-break space."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def clean(name: str) -> str:
    """The name as it is stored: composed, with single spaces. Refuses what could garble a terminal or log."""
    name = composed(name)
    if not key(name):
        raise InputError("the name is empty")
    if len(name) > MAX_LENGTH:
        raise InputError(f"the name is longer than the limit of {MAX_LENGTH} characters")
    for character in name:
        if not character.isprintable() and character not in JOINERS:
            raise InputError(f"the name contains the unprintable character {character!a}. Type it again")
    return name


def key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form, and so mean one resident."""
    visible = name.translate(dict.fromkeys(map(ord, JOINERS)))
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())
