"""An offline door lock that opens for a known face together with that person's live voice."""

from typing import TYPE_CHECKING, Any

from doorward.errors import DeviceError, DoorwardError, InputError, LookAlike, NameTaken, UnlikeEnrolled

if TYPE_CHECKING:
    from doorward.access.person import Person
    from doorward.api import Gallery, subscribe
    from doorward.daemon.control.event_stream import EventStream
    from doorward.door.events import (
        DecisionDetails,
        Event,
        EventKind,
        FaultDetails,
        PromptDetails,
        StartDetails,
        UnlockDetails,
    )
    from doorward.enrolment.enrolling import Enrolled
    from doorward.tools.checking import Decision
    from doorward.tools.visit_runner import VisitRunner

__all__ = [
    "Decision",
    "DecisionDetails",
    "DeviceError",
    "DoorwardError",
    "Enrolled",
    "Event",
    "EventKind",
    "EventStream",
    "FaultDetails",
    "Gallery",
    "InputError",
    "LookAlike",
    "NameTaken",
    "Person",
    "PromptDetails",
    "StartDetails",
    "UnlikeEnrolled",
    "UnlockDetails",
    "VisitRunner",
    "subscribe",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `doorward --help` and `doorward lock` start without the models."""
    if name not in __all__:
        raise AttributeError(f"module 'doorward' has no attribute {name!r}")
    from doorward import api

    return getattr(api, name)
