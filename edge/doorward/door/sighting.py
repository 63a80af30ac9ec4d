"""What the camera and the microphone showed of a visitor, for snapshots and for learning."""

from dataclasses import dataclass

from doorward.media.arrays import Floats, Grey


@dataclass(frozen=True, eq=False)
class Sighting:
    """It travels with an event inside the daemon, and is never printed or logged."""

    picture: Grey | None = None
    faces: Floats | None = None
    """A row for each view, or None if the face did not look live."""
    voices: Floats | None = None
    """A row for each reply that was live and had the right digits, as long as its seconds of speech."""
    bundle_id: str = ""
    """The bundle that made the vectors."""
    by_code: bool = False
    """Whether a PIN or a card stood in for the voice."""
