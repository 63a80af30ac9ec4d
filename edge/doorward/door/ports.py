"""What the visit logic is given, besides the models: an access policy and a way to speak."""

from collections.abc import Sequence
from typing import Protocol

from doorward.door.visitors import TrackedVisitor
from doorward.identity.matcher import Matcher
from doorward.identity.reasons import Reason
from doorward.media.arrays import Floats
from doorward.media.captured import Frame


class AccessPolicy(Protocol):
    @property
    def matcher(self) -> Matcher:
        """For the residents as they are now."""

    def barred(self, name: str) -> Reason | None:
        """Why this resident may not enter now."""

    def wait_seconds(self, name: str) -> float:
        """How long until this resident may be prompted again."""

    def standing_seconds(self, name: str) -> float:
        """How long this resident must face the door to be prompted. Zero unless prompts go unanswered."""

    def prompted(self, name: str) -> None: ...

    def failed(self, name: str) -> None: ...

    def admitted(self, name: str) -> None: ...


class Announcer(Protocol):
    def say(self, words: Sequence[str]) -> None:
        """Start speaking digits and keys of `PHRASES`, in place of whatever was being said."""

    @property
    def quiet_since(self) -> float:
        """When the last word and its echo are over. In the future, or infinite, while speaking."""

    @property
    def spoken(self) -> Floats | None:
        """The samples of the last thing said. None if nothing was played."""


class SilentCheck(Protocol):
    """The check of a PIN or card against a face. It reports, speaks and admits by itself."""

    @property
    def over(self) -> bool: ...

    @property
    def admitted(self) -> str | None: ...

    def step(
        self, now: float, frame: Frame | None, present: list[TrackedVisitor], looked: list[TrackedVisitor]
    ) -> None: ...

    def abandon(self, why: Reason | str) -> None: ...
