"""A refusal in the owner's words: what failed, and what to do about it."""

from typing import NamedTuple

from doorward.door.wording import WORDS, Worded
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.store.log import LogEntry
from doorward.vision.advice import Advice, NotLive


class Explanation(NamedTuple):
    what: str
    todo: str = ""


SAMPLES = "If it was them and it happens often, add new samples at the door."
STAY = "They should face the camera until the door answers."
SLOW = "If it happens again, look at Health: the door's computer may be hot or overloaded."
NEW_CODE = "To let them in, issue a new one under Codes."
TRICK = "If it was not them, someone may have held up a picture."

_EXPLANATIONS: dict[Worded, tuple[str, str]] = {
    Reason.NOBODY: ("Nobody is enrolled.", "Enrol someone under People."),
    Reason.FACE: ("The face was not recognised while they spoke.", SAMPLES),
    Reason.SHORT: ("The door heard too little speech.", "They should say all four digits, without hurrying."),
    Reason.VOICE: (
        "It looked like them, but did not sound like them.",
        f"{SAMPLES} A PIN helps with a cold.",
    ),
    Reason.DISAGREE: (
        "The face and the voice pointed to different people.",
        "One person should speak alone.",
    ),
    Reason.WEAK: ("Face and voice were close, but not close enough to be sure.", SAMPLES),
    Reason.WEAK_FACE: ("The face was not close enough to go with a PIN or card.", SAMPLES),
    Reason.NO_REPLY: (
        "The door heard no answer.",
        "If they did speak, or heard no digits, try the microphone and the speaker under Health.",
    ),
    Reason.POOR_SAMPLE: ("The picture or the sound was too poor to judge.", "They can try again."),
    Reason.WRONG_DIGITS: (
        "The door heard other digits than it asked for.",
        "They should wait until it has finished, then say only those four, one by one.",
    ),
    Reason.WRONG_CREDENTIAL: (
        "The PIN or card was not the right one.",
        "You can set a new one on their page.",
    ),
    Reason.OTHER_RESIDENT: ("Another resident answered.", "Whoever faces the camera should answer."),
    Reason.PARTLY_SEEN: ("The face was out of view for part of the answer.", STAY),
    Reason.TWO_PEOPLE: ("The camera saw more than one person.", "They should step up one at a time."),
    Reason.NOT_LIVE: ("The door could not tell that the face was a real one.", f"{STAY} {TRICK}"),
    Reason.NOT_ENROLLED: ("They were removed while they stood at the door.", ""),
    Reason.SUSPENDED: ("Their access is suspended.", "You can resume it on their page."),
    Reason.DAMAGED: ("What the door stores about them is damaged.", "Health says how to mend it."),
    Reason.CLOCK_UNSET: (
        "Their access depends on the time, and the door's clock may be wrong.",
        "Confirm the clock under Health.",
    ),
    Reason.EXPIRED: ("Their time as a guest is over.", "You can extend it on their page."),
    Reason.OUTSIDE_HOURS: ("They came outside their hours.", "You can change those on their page."),
    Reason.TOO_MANY_PROMPTS: (
        "After several failed tries, the door made them wait.",
        "If it was them, clear the delay on their page.",
    ),
    Reason.TOO_MANY_CREDENTIALS: (
        "After several wrong tries at the keypad, the door made them wait.",
        "If it was them, setting a new PIN on their page ends the wait.",
    ),
    Reason.MALFORMED_ENTRY: ("What was typed was neither a PIN nor a code.", "* starts again, and # ends."),
    Reason.UNKNOWN_CODE: ("Someone typed a code that you never issued.", "A guest may have mistyped theirs."),
    Reason.CODE_EARLY: ("They came before their code was valid.", NEW_CODE),
    Reason.CODE_USED: ("Their code had been used already. Each works once.", NEW_CODE),
    Reason.CODE_REVOKED: ("They typed a code that you had revoked.", NEW_CODE),
    Reason.CODE_VOID: ("Their code ended when a backup was restored.", NEW_CODE),
    Reason.CODE_EXPIRED: ("Their code had run out.", NEW_CODE),
    Reason.CODE_UNRECORDED: (
        "The door could not note that the code was used.",
        "Health says how to mend it.",
    ),
    Reason.LOCK_UNREACHABLE: (
        "The code was right, but the door could not reach the smart lock.",
        "The code is still unused. Health says what is wrong with the broker.",
    ),
    Reason.FACE_LEFT: ("They left the picture before the door had decided.", STAY),
    Reason.FACE_CHANGED: ("Another face took their place.", "They should step up one at a time."),
    Reason.NO_FACE_WITH_CREDENTIAL: (
        "A PIN or card was used, and the camera saw no resident.",
        "Its owner must face the camera. If a card is lost, remove it on their page.",
    ),
    Reason.UNANSWERED: ("Nobody answered in time.", "If they heard no digits, try the speaker under Health."),
    Reason.SOUND_LOST: ("The microphone lost part of the answer.", f"Check its cable. {SLOW}"),
    Reason.HELD_UP: ("The door stalled while they answered.", SLOW),
    Reason.LATE_DECISION: ("The door took too long to decide, so it stayed locked.", SLOW),
    Advice.TOO_FAR: ("They stood too far from the camera.", "An arm's length is right."),
    Advice.CUT_OFF: ("Part of the face was outside the picture.", "Aim the camera at their face's height."),
    Advice.TOO_DARK: ("It was too dark to see the face.", "Add a lamp that lights the face from the front."),
    Advice.TOO_BRIGHT: ("The face was lost in glare.", "Shade the doorstep, or turn the lamp away."),
    Advice.BLURRED: ("The face was blurred.", "They should hold still. Wipe the lens, and add light."),
    Advice.TURNED_AWAY: ("They were not looking at the camera.", STAY),
    Advice.OUT_OF_VIEW: ("The face was out of view.", STAY),
    Advice.CROWDED: ("Several people were at the door.", "They should step up one at a time."),
    SpeechAdvice.NO_SPEECH: ("The door heard no speech.", "Try the microphone under Health."),
    SpeechAdvice.TOO_SHORT: (
        "The answer was too short.",
        "They should say all four digits, without hurrying.",
    ),
    SpeechAdvice.TOO_LONG: ("The door heard more talk than four digits.", "They should say only the digits."),
    SpeechAdvice.CLIPPED: ("The voice was too loud for the microphone.", "Stand back, or lower its gain."),
    SpeechAdvice.NOISY: ("It was too noisy.", "They should speak up, close to the microphone, or use a PIN."),
    SpeechAdvice.TOO_SOFT: ("The voice was too soft.", "They should speak up, or you can raise the gain."),
    NotLive.TOO_FEW_FRAMES: ("The camera saw too little of the face while they answered.", STAY),
    NotLive.STILL_MOUTH: (
        "The mouth did not move with the answer, as with a photo.",
        f"A scarf or a mask must come off. {TRICK}",
    ),
    NotLive.STILL_FACE: (
        "The face did not move at all, as with a photo.",
        f"They should look at the camera and blink. {TRICK}",
    ),
    NotLive.OUT_OF_STEP: (
        "The mouth moved out of step with the voice, as with a video.",
        "If it was them, they should answer themselves, with the mouth in view.",
    ),
    NotLive.PRINT: (
        "The face looked like a print or a screen.",
        f"If it was them, wipe the lens and light the face evenly. {TRICK}",
    ),
}
_BY_KIND = {
    "stranger": Explanation("The door did not know this face.", "If it was a resident, add new samples."),
    "unjudged": Explanation(
        "Someone was at the door, and it saw no clear face.", "Check the light and the aim."
    ),
}
_BY_VALUE = {member.value: member for member in WORDS}
_BY_WORDS = {words: member for member, words in WORDS.items()}


def reason_of(event: LogEntry) -> Worded | None:
    """An entry without the key for its reason is known by its sentence."""
    return _BY_VALUE.get(event.details.get("why", "")) or _BY_WORDS.get(event.reason.partition(": ")[0])


def explain(event: LogEntry) -> Explanation | None:
    """Gives None for an event that is no refusal, or whose own sentence says all that is known."""
    if event.kind != "denied" and event.kind not in _BY_KIND:
        return None
    reason, details = reason_of(event), event.details
    advice = _BY_VALUE.get(details.get("advice", "")) or _BY_WORDS.get(event.reason.partition(": ")[2])
    fault = _BY_VALUE.get(details.get("not_live", "")) or _BY_WORDS.get(details.get("liveness", ""))
    if reason is Reason.NOT_LIVE and fault:
        return _explained(fault)
    if reason is Reason.POOR_SAMPLE and advice:
        return _explained(advice)
    failed = _explained(reason) or _BY_KIND.get(event.kind)
    if failed and advice is not Advice.OUT_OF_VIEW and (cause := _explained(advice)):
        return Explanation(f"{failed.what} {cause.what}", cause.todo)
    return failed


def _explained(member: Worded | None) -> Explanation | None:
    return Explanation(*_EXPLANATIONS[member]) if member in _EXPLANATIONS else None
