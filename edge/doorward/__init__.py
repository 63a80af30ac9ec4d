"""An offline door lock that opens for a known face together with that person's live voice."""

from typing import TYPE_CHECKING, Any

from doorward.errors import DoorwardError, InputError, LookAlike, NameTaken, UnlikeEnrolled

if TYPE_CHECKING:
    from doorward.access.person import Person
    from doorward.api import Gallery
    from doorward.enrolment.enrolling import Enrolled
    from doorward.tools.checking import Decision

__all__ = [
    "Decision",
    "DoorwardError",
    "Enrolled",
    "Gallery",
    "InputError",
    "LookAlike",
    "NameTaken",
    "Person",
    "UnlikeEnrolled",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `doorward --help` and `doorward lock` start without the models."""
    if name not in __all__:
        raise AttributeError(f"module 'doorward' has no attribute {name!r}")
    from doorward import api

    return getattr(api, name)
