"""Changes in the door's health, as events."""

from collections.abc import Collection, Mapping

from doorward.door.events import Event, Report

RESIDENTS = "residents"
KEPT_OUT = "kept out, since their stored data is damaged. Run: doorward doctor"


class FaultReporter:
    """Reports each change once, so that a fault that lasts writes nothing more to the card."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._faulty: set[str] = set()
        self._kept_out: set[str] = set()

    def update(self, health: Mapping[str, str | None], kept_out: Collection[str]) -> None:
        """A resident is named as the event's person and not in its words, so that a removal erases it."""
        for name in sorted(set(kept_out) - self._kept_out):
            self._report(Event("fault", KEPT_OUT, name, {"part": RESIDENTS}))
        self._kept_out = set(kept_out)
        for part, problem in health.items():
            if problem and part not in self._faulty:
                self._faulty.add(part)
                if part != RESIDENTS:
                    self._report(Event("fault", problem, details={"part": part}))
            elif part in self._faulty and not problem:
                self._faulty.remove(part)
                self._report(Event("recovered", f"{part}: working again", details={"part": part}))
