"""A bundle's networks, loaded and ready to see and hear a visitor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doorward.media.arrays import Grey
from doorward.models.bundle import Bundle
from doorward.speech.listener import Listener

if TYPE_CHECKING:
    from doorward.vision.advice import Advice
    from doorward.vision.detect import FaceFinder
    from doorward.vision.encoder import FaceEncoder
    from doorward.vision.face import Face
    from doorward.vision.liveness import Liveness


@dataclass(frozen=True)
class LoadedModels:
    finder: FaceFinder
    encoder: FaceEncoder
    listener: Listener
    liveness: Liveness
    advice: Callable[[Grey, Face], Advice | None]

    @classmethod
    def of(cls, bundle: Bundle) -> LoadedModels:
        # Imported here, so that the lock is claimed and guarded before the runtime loads.
        from doorward.vision.detect import FaceFinder
        from doorward.vision.encoder import FaceEncoder
        from doorward.vision.liveness import Liveness
        from doorward.vision.quality import advice

        return cls(
            FaceFinder.of(bundle), FaceEncoder.of(bundle), Listener.of(bundle), Liveness.of(bundle), advice
        )
