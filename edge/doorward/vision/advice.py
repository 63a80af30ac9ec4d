"""What can be wrong with a face. The sentences for these are in `door.wording`."""

from enum import StrEnum, auto


class Advice(StrEnum):
    """Why a face can't be judged."""

    TOO_FAR = auto()
    CUT_OFF = auto()
    TOO_DARK = auto()
    TOO_BRIGHT = auto()
    BLURRED = auto()
    TURNED_AWAY = auto()
    OUT_OF_VIEW = auto()
    CROWDED = auto()


class NotLive(StrEnum):
    """Why a face does not count as live."""

    TOO_FEW_FRAMES = auto()
    STILL_MOUTH = auto()
    STILL_FACE = auto()
    OUT_OF_STEP = auto()
    PRINT = auto()
