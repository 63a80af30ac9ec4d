"""Photos and recordings as people have them, read into grey pixels and 16 kHz mono samples."""

from doorward.media.container import check_duration
from doorward.media.photo import LONGEST_SIDE, read_image
from doorward.media.sound import MAX_SECONDS, RATE, read_sound

__all__ = ["LONGEST_SIDE", "MAX_SECONDS", "RATE", "check_duration", "read_image", "read_sound"]
