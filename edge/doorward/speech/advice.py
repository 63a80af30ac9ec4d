"""What can be wrong with a recording. The sentences for these are in `door.wording`."""

from enum import StrEnum, auto


class SpeechAdvice(StrEnum):
    """Why speech can't be judged, or what made it hard to judge."""

    NO_SPEECH = auto()
    TOO_SHORT = auto()
    TOO_LONG = auto()
    CLIPPED = auto()
    NOISY = auto()
    TOO_SOFT = auto()
