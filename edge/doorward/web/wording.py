"""Template filters that put values into an owner's words."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from doorward.errors import DoorwardError, LookAlike, NameTaken, UnlikeEnrolled
from doorward.store.log import LogEntry
from doorward.web.state import state

TRAITS = {"face": "Face", "voice": "Voice", "fused": "Together"}
HALF_BAR = 12.0
"""A score this far from its threshold, in natural log-likelihood, is drawn three quarters of the way out."""
WAYS_OUT: dict[type[DoorwardError], str] = {
    NameTaken: "To renew their samples, open them under People and choose “New samples”.",
    LookAlike: "If it is them, open them under People and choose “New samples”. "
    "If not, tick their name under “These are different people” and start again.",
    UnlikeEnrolled: "To start afresh, choose “Replace”.",
}
CHECKS = {"pins": "Lock", "store": "Stored data", "bundle": "Models", "residents": "People"}
KINDS = {
    "granted": ("Let in", "good"),
    "denied": ("Refused", "bad"),
    "stranger": ("Stranger", "warn"),
    "unjudged": ("No clear view", "warn"),
    "bell": ("Bell", "warn"),
    "code": ("One-time code", "plain"),
    "named": ("Visit named", "plain"),
    "forced_open": ("Door forced open", "bad"),
    "held_open": ("Door held open", "warn"),
    "fault": ("Fault", "bad"),
    "damaged": ("Damaged entry", "bad"),
    "login_refused": ("Wrong password", "warn"),
    "access": ("Access changed", "plain"),
    "look_alike": ("Look-alike confirmed", "warn"),
}


@dataclass(frozen=True)
class Score:
    trait: str
    value: float
    threshold: float

    @property
    def passes(self) -> bool:
        return self.value > self.threshold

    @property
    def percent(self) -> int:
        """Of a bar that has the threshold in its middle."""
        return round(50 + 47 * math.tanh((self.value - self.threshold) / HALF_BAR))


def scores(event: LogEntry) -> list[Score]:
    pairs = {
        label: (event.details.get(f"{trait}_score"), event.details.get(f"{trait}_threshold"))
        for trait, label in TRAITS.items()
    }
    return [
        Score(label, value, threshold)
        for label, (value, threshold) in pairs.items()
        if value is not None and threshold is not None and not math.isnan(value - threshold)
    ]


def title(kind: str) -> str:
    return KINDS[kind][0] if kind in KINDS else kind.replace("_", " ").capitalize()


def check_title(check: str) -> str:
    return CHECKS.get(check, check[:1].upper() + check[1:])


def tone(kind: str) -> str:
    return KINDS[kind][1] if kind in KINDS else "plain"


def sentence(text: str) -> str:
    """Messages may start with a name or a file, which keeps its spelling."""
    first = text.partition(" ")[0].rstrip(":,")
    plain = first.replace("'", "").isalpha() and first.islower()
    return (text[:1].upper() + text[1:] if plain else text) + ("" if text.endswith((".", "?", "!")) else ".")


def problem(error: DoorwardError) -> str:
    """The cause, and what can be done about it in the console."""
    return f"{sentence(str(error))} {WAYS_OUT.get(type(error), '')}".rstrip()


def failure(error: DoorwardError) -> dict[str, str]:
    """What a page's script is told: the words to show, and the kind of error to act on."""
    return {"error": problem(error), "kind": type(error).__name__}


def local(seconds: float, form: str = "%-d %b %Y, %H:%M") -> str:
    """In the door's time zone, which is the one that schedules follow."""
    return datetime.fromtimestamp(seconds, UTC).astimezone(state().clock.zone).strftime(form)


def span(seconds: float) -> str:
    minutes = int(seconds // 60)
    days, hours = divmod(minutes // 60, 24)
    return f"{days} d {hours} h" if days else f"{hours} h {minutes % 60} min" if hours else f"{minutes} min"


FILTERS: dict[str, Callable[..., Any]] = {
    "scores": scores,
    "kind_title": title,
    "check_title": check_title,
    "tone": tone,
    "sentence": sentence,
    "local": local,
    "span": span,
}
