"""A decision as an event: its sentence, and the figures behind it."""

import dataclasses
import math

from msgspec.structs import replace

from doorward.door.events import DecisionDetails, Event, EventKind
from doorward.door.sighting import Sighting
from doorward.door.wording import words
from doorward.identity.decision import Verdict
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice


def decided(
    verdict: Verdict, person: str | None, observed: bool | None = None, sighting: Sighting | None = None
) -> Event:
    kind = EventKind.GRANTED if verdict.granted else EventKind.DENIED
    details = replace(details_of(verdict), observed=observed)
    return Event(kind, sentence(verdict), person, details, sighting=sighting)


def with_hint(event: Event, hint: Advice | SpeechAdvice | None) -> Event:
    """Adds what the visitor was told to mend, unless the refusal already names something."""
    if isinstance(event.details, DecisionDetails) and not event.details.advice:
        return dataclasses.replace(event, details=replace(event.details, advice=hint))
    return event


def refused(
    reason: Reason, person: str | None, sighting: Sighting | None = None, wait_seconds: int | None = None
) -> Event:
    """The event for a refusal that came before there was any evidence to judge."""
    details = DecisionDetails(why=reason, wait_seconds=wait_seconds)
    return Event(EventKind.DENIED, words(reason), person, details, sighting=sighting)


def sentence(verdict: Verdict) -> str:
    if verdict.reason is Reason.POOR_SAMPLE and (advice := verdict.evidence.advice):
        return f"{words(verdict.reason)}: {words(advice)}"
    return words(verdict.reason)


def details_of(verdict: Verdict) -> DecisionDetails:
    evidence, match, liveness = verdict.evidence, verdict.match, verdict.evidence.liveness
    details = DecisionDetails(why=verdict.reason)
    if verdict.reason is Reason.POOR_SAMPLE:
        details = replace(details, advice=evidence.advice)
    if match is None:
        return details
    traits = () if match.candidate is None else ("face", "voice", "fused") if verdict.scores else ("face",)
    keys = (f"{trait}_{part}" for trait in traits for part in ("score", "threshold"))
    return replace(
        details,
        **{key: _figure(getattr(match, key)) for key in keys},
        digits=evidence.digits,
        live=liveness.live,
        texture=_figure(liveness.texture),
        motion=_figure(liveness.motion),
        sync=_figure(liveness.sync),
        speech_seconds=_figure(verdict.scores.speech_seconds if verdict.scores else None),
        liveness=words(liveness.not_live),
        not_live=liveness.not_live,
    )


def _figure(value: float | None) -> float | None:
    """Rounds for the log, and leaves out what JSON can't hold."""
    return round(float(value), 3) if value is not None and math.isfinite(value) else None
