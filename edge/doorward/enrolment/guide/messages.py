"""What a front end asks of the guide, and what it is told. These travel over the control socket too."""

from datetime import datetime
from typing import Literal

import msgspec

CONSENT = (
    "I agree that this door keeps pictures of my face and recordings of my voice, encrypted, to recognise "
    "me, and that it logs when I come. I can have them erased at any time."
)

Mode = Literal["new", "add", "replace"]
Where = Literal["console", "terminal"]


class EnrolmentRequest(msgspec.Struct, frozen=True):
    """Make one only after the person has agreed to `CONSENT`."""

    name: str
    where: Where
    mode: Mode = "new"
    schedule: str | None = None
    expires: datetime | None = None
    different_from: tuple[str, ...] = ()
    """Residents who, by the owner's word, only look like this person."""
    no_voice: bool = False
    """Only the face is enrolled. They enter with a PIN or a card."""

    @property
    def consent(self) -> str:
        """The record that is stored with the person."""
        return f"Agreed in the {self.where}: {CONSENT}"


class Progress(msgspec.Struct, frozen=True):
    instruction: str
    fraction: float = 0.0
    digits: str | None = None
    advice: str | None = None
    """What is in the way just now."""
    box: tuple[float, float, float, float] | None = None


class Result(msgspec.Struct, frozen=True):
    name: str
    faces: int
    voices: int
    speech_seconds: float
    notes: tuple[str, ...] = ()
