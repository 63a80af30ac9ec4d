"""What the visit logic is given: models, a policy and a voice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from doorward.arrays import Grey
from doorward.bundle import Bundle
from doorward.identity.matcher import Matcher

if TYPE_CHECKING:
    from doorward.speech.listener import Listener
    from doorward.vision.detect import FaceFinder
    from doorward.vision.encoder import FaceEncoder
    from doorward.vision.face import Face
    from doorward.vision.liveness import Liveness
    from doorward.vision.quality import Advice


@dataclass(frozen=True)
class Models:
    finder: FaceFinder
    encoder: FaceEncoder
    listener: Listener
    liveness: Liveness
    advice: Callable[[Grey, Face], Advice | None]

    @classmethod
    def of(cls, bundle: Bundle) -> Models:
        # Imported here, so that the lock is claimed and guarded before the runtime loads.
        from doorward.speech.listener import Listener
        from doorward.vision.detect import FaceFinder
        from doorward.vision.encoder import FaceEncoder
        from doorward.vision.liveness import Liveness
        from doorward.vision.quality import advice

        return cls(
            FaceFinder.of(bundle), FaceEncoder.of(bundle), Listener.of(bundle), Liveness.of(bundle), advice
        )


class Policy(Protocol):
    @property
    def matcher(self) -> Matcher:
        """For the residents as they are now."""

    def barred(self, name: str) -> str | None:
        """Why this resident may not enter now."""

    def wait_seconds(self, name: str) -> float:
        """How long until this resident may be prompted again."""

    def prompted(self, name: str) -> None: ...

    def admitted(self, name: str) -> None: ...


class Voice(Protocol):
    def say(self, words: Sequence[str]) -> None:
        """Start speaking digits and keys of `PHRASES`, in place of whatever was being said."""

    @property
    def quiet_since(self) -> float:
        """When the last word and its echo are over. In the future, or infinite, while speaking."""
