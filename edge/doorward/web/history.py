"""How a resident's last visits went, from the log."""

from collections.abc import Iterable
from dataclasses import dataclass

from doorward.identity.reasons import Reason
from doorward.store.log import LogEntry
from doorward.web.refusals import reason_of

VISITS = 10
GAP_SECONDS = 60
"""Tries that follow each other this closely are one visit, until the door opens."""
MISMATCHES = (Reason.FACE, Reason.VOICE, Reason.DISAGREE, Reason.WEAK, Reason.WEAK_FACE)
"""The refusals that new samples can mend."""
OFTEN = 3


@dataclass(frozen=True)
class Visit:
    tries: list[LogEntry]
    """Newest first."""

    @property
    def admitted(self) -> bool:
        return self.tries[0].kind == "granted"

    @property
    def last_refusal(self) -> LogEntry | None:
        return next((entry for entry in self.tries if entry.kind == "denied"), None)


def last_visits(decisions: Iterable[LogEntry]) -> list[Visit]:
    """Groups one resident's grants and refusals into visits, newest first."""
    visits: list[Visit] = []
    for entry in sorted(decisions, key=lambda entry: -entry.id):
        if visits and entry.kind == "denied" and abs(visits[-1].tries[-1].time - entry.time) <= GAP_SECONDS:
            visits[-1].tries.append(entry)
        else:
            visits.append(Visit([entry]))
    return visits[:VISITS]


def mismatched_often(visits: Iterable[Visit], enrolled: float) -> int:
    """Counts the visits since their newest samples at which they were not recognised, or gives 0 if few."""
    count = sum(
        any(entry.time > enrolled and reason_of(entry) in MISMATCHES for entry in visit.tries)
        for visit in visits
    )
    return count if count >= OFTEN else 0
