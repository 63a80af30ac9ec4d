"""Every reason for which the door opens or stays locked. The sentences for these are in `door.wording`."""

from enum import StrEnum, auto


class Reason(StrEnum):
    """The log stores the values, so a released one never changes."""

    GRANTED = auto()
    GRANTED_BY_CREDENTIAL = auto()
    GRANTED_BY_CODE = auto()

    # What matching finds.
    MATCH = auto()
    NOBODY = auto()
    FACE = "unknown_face"
    SHORT = "too_little_speech"
    VOICE = "voice_mismatch"
    DISAGREE = auto()
    WEAK = auto()
    WEAK_FACE = auto()

    # What else the evidence shows, or can't show.
    NO_REPLY = auto()
    POOR_SAMPLE = auto()
    WRONG_DIGITS = auto()
    WRONG_CREDENTIAL = auto()
    OTHER_RESIDENT = auto()
    PARTLY_SEEN = auto()
    TWO_PEOPLE = auto()
    NOT_LIVE = auto()
    DIGITS_UNCHECKED = auto()
    LIVENESS_UNCHECKED = auto()

    # A resident's rules.
    NOT_ENROLLED = auto()
    SUSPENDED = auto()
    DAMAGED = auto()
    CLOCK_UNSET = auto()
    EXPIRED = auto()
    OUTSIDE_HOURS = auto()
    TOO_MANY_PROMPTS = auto()
    TOO_MANY_CREDENTIALS = auto()

    # What was typed at the keypad without a face.
    MALFORMED_ENTRY = auto()
    UNKNOWN_CODE = auto()
    CODE_EARLY = auto()
    CODE_USED = auto()
    CODE_REVOKED = auto()
    CODE_VOID = auto()
    CODE_EXPIRED = auto()
    CODE_UNRECORDED = auto()
    LOCK_UNREACHABLE = auto()

    # An attempt that ends before it can be judged, or too late.
    FACE_LEFT = auto()
    FACE_CHANGED = auto()
    NO_FACE_WITH_CREDENTIAL = auto()
    UNANSWERED = auto()
    SOUND_LOST = auto()
    HELD_UP = auto()
    LATE_DECISION = auto()
    INTERRUPTED = auto()
    """By a fault, an enrolment, a change of models or a stop. The event's own words say which."""
