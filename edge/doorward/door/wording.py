"""The sentences that the log, the commands and Home Assistant show for each reason and piece of advice."""

from typing import overload

from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice, NotLive

Worded = Reason | Advice | SpeechAdvice | NotLive

WORDS: dict[Worded, str] = {
    Reason.GRANTED: "face, voice, digits and liveness all pass",
    Reason.GRANTED_BY_CREDENTIAL: "face, PIN or card, and liveness all pass",
    Reason.GRANTED_BY_CODE: "a guest used their one-time code",
    Reason.MATCH: "face and voice match",
    Reason.NOBODY: "nobody is enrolled",
    Reason.FACE: "unknown face",
    Reason.SHORT: "too little speech",
    Reason.VOICE: "the voice does not match the face",
    Reason.DISAGREE: "face and voice name different residents",
    Reason.WEAK: "face and voice together are not certain enough",
    Reason.WEAK_FACE: "the face is not certain enough without the voice",
    Reason.NO_REPLY: "no reply was heard",
    Reason.POOR_SAMPLE: "the sample is too poor to judge",
    Reason.WRONG_DIGITS: "the reply was not the digits asked for",
    Reason.WRONG_CREDENTIAL: "wrong PIN or card",
    Reason.OTHER_RESIDENT: "the reply came from another resident than the one prompted",
    Reason.PARTLY_SEEN: "the face was not in view for all of the speech",
    Reason.TWO_PEOPLE: "the pictures show more than one person",
    Reason.NOT_LIVE: "the face does not look live",
    Reason.DIGITS_UNCHECKED: "face and voice match, but no digits were checked",
    Reason.LIVENESS_UNCHECKED: "face and voice match, but only a video can show a live face",
    Reason.NOT_ENROLLED: "no longer enrolled",
    Reason.SUSPENDED: "access is suspended",
    Reason.DAMAGED: "their stored template is damaged",
    Reason.CLOCK_UNSET: "access depends on the time, and the clock is not known to be set",
    Reason.EXPIRED: "guest access has expired",
    Reason.OUTSIDE_HOURS: "outside the scheduled hours",
    Reason.TOO_MANY_PROMPTS: "too many prompts without a grant",
    Reason.TOO_MANY_CREDENTIALS: "too many tries at the keypad",
    Reason.MALFORMED_ENTRY: "what was typed has the length of neither a PIN nor a code",
    Reason.UNKNOWN_CODE: "no such code was issued",
    Reason.CODE_EARLY: "the code is not valid yet",
    Reason.CODE_USED: "the code has already been used",
    Reason.CODE_REVOKED: "the code was revoked",
    Reason.CODE_VOID: "the code was made void by a restore",
    Reason.CODE_EXPIRED: "the code has expired",
    Reason.CODE_UNRECORDED: "the store can't record that a code is used, so none opens",
    Reason.LOCK_UNREACHABLE: "the smart lock can't be reached, so the code stays unused",
    Reason.FACE_LEFT: "the face left the view",
    Reason.FACE_CHANGED: "the face changed during the prompt",
    Reason.NO_FACE_WITH_CREDENTIAL: "no resident's face came with the PIN or card",
    Reason.UNANSWERED: "the prompt was not answered in time",
    Reason.SOUND_LOST: "part of the reply was lost",
    Reason.HELD_UP: "the door was held up, and the reply came too late",
    Reason.LATE_DECISION: "the decision came too late",
    Reason.INTERRUPTED: "the attempt was interrupted",
    Advice.TOO_FAR: "the face is too small: come closer",
    Advice.CUT_OFF: "the face is cut off: move to the middle of the picture",
    Advice.TOO_DARK: "the face is too dark: more light is needed",
    Advice.TOO_BRIGHT: "the face is too bright: step out of the glare",
    Advice.BLURRED: "the face is blurred: hold still",
    Advice.TURNED_AWAY: "the face is turned away: look at the camera",
    Advice.OUT_OF_VIEW: "stay in view",
    Advice.CROWDED: "several people are at the door: speak one at a time",
    SpeechAdvice.NO_SPEECH: "no speech was heard",
    SpeechAdvice.TOO_SHORT: "too little speech: say it again",
    SpeechAdvice.TOO_LONG: "too much speech: say only the digits",
    SpeechAdvice.CLIPPED: "the sound is too loud and clips: say it again, further from the microphone",
    SpeechAdvice.NOISY: "it is noisy: speak up, close to the microphone",
    SpeechAdvice.TOO_SOFT: "the voice is too soft: speak up",
    NotLive.TOO_FEW_FRAMES: "the face was in too few frames during the reply",
    NotLive.STILL_MOUTH: "the mouth did not move during the reply",
    NotLive.STILL_FACE: "neither the eyes nor the mouth moved",
    NotLive.OUT_OF_STEP: "the mouth did not move with the sound",
    NotLive.PRINT: "the face looks like a print or a screen",
}


@overload
def words(member: Worded) -> str: ...
@overload
def words(member: None) -> None: ...
def words(member: Worded | None) -> str | None:
    return None if member is None else WORDS[member]
