"""Changes in the door's health, as events."""

from collections.abc import Collection, Mapping

from doorward.door.events import Event, EventKind, FaultDetails, Part, Report

KEPT_OUT = "kept out, since their stored data is damaged. Run: doorward doctor"


class FaultReporter:
    """Reports each change once, so that a fault that lasts writes nothing more to the card."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._faulty: set[Part] = set()
        self._kept_out: set[str] = set()

    def update(self, health: Mapping[Part, str | None], kept_out: Collection[str]) -> None:
        """A resident is named as the event's person and not in its words, so that a removal erases it."""
        for name in sorted(set(kept_out) - self._kept_out):
            self._report(Event(EventKind.FAULT, KEPT_OUT, name, FaultDetails(Part.RESIDENTS)))
        self._kept_out = set(kept_out)
        for part, problem in health.items():
            if problem and part not in self._faulty:
                self._faulty.add(part)
                if part is not Part.RESIDENTS:
                    self._report(Event(EventKind.FAULT, problem, details=FaultDetails(part)))
            elif part in self._faulty and not problem:
                self._faulty.remove(part)
                self._report(Event(EventKind.RECOVERED, f"{part}: working again", details=FaultDetails(part)))
