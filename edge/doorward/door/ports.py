"""What the visit logic is given, besides the models: an access policy and a way to speak."""

from collections.abc import Sequence
from typing import Protocol

from doorward.identity.matcher import Matcher


class AccessPolicy(Protocol):
    @property
    def matcher(self) -> Matcher:
        """For the residents as they are now."""

    def barred(self, name: str) -> str | None:
        """Why this resident may not enter now."""

    def wait_seconds(self, name: str) -> float:
        """How long until this resident may be prompted again."""

    def prompted(self, name: str) -> None: ...

    def admitted(self, name: str) -> None: ...


class Announcer(Protocol):
    def say(self, words: Sequence[str]) -> None:
        """Start speaking digits and keys of `PHRASES`, in place of whatever was being said."""

    @property
    def quiet_since(self) -> float:
        """When the last word and its echo are over. In the future, or infinite, while speaking."""
