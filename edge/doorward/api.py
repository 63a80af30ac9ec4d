"""The Python API: open a gallery, enrol, check, run visits, and follow the door's events."""

import time
from collections.abc import Sequence
from datetime import datetime
from os import PathLike
from typing import Self

from doorward.access.person import Person
from doorward.daemon.control.event_stream import EventStream
from doorward.daemon.stored_policy import StoredPolicy
from doorward.door.events import (
    DecisionDetails,
    Event,
    EventKind,
    FaultDetails,
    PromptDetails,
    StartDetails,
    UnlockDetails,
)
from doorward.enrolment import enrolling
from doorward.enrolment.enrolling import Enrolled
from doorward.errors import InputError
from doorward.identity.decision import decide
from doorward.identity.loaded_models import LoadedModels
from doorward.identity.sampling import MediaInput
from doorward.media.files import Source
from doorward.models.bundle import Bundle
from doorward.store.home import Home
from doorward.tools import checking
from doorward.tools.checking import Decision
from doorward.tools.visit_runner import Play, VisitRunner

__all__ = [
    "Decision",
    "DecisionDetails",
    "Enrolled",
    "Event",
    "EventKind",
    "EventStream",
    "FaultDetails",
    "Gallery",
    "Person",
    "PromptDetails",
    "StartDetails",
    "UnlockDetails",
    "VisitRunner",
    "subscribe",
]


def subscribe(path: str | PathLike[str] | None = None) -> EventStream:
    """Follow the daemon that runs on this home. Raises `DeviceError` if none does."""
    return EventStream(Home(path))


class Gallery:
    """The residents of one home: `path`, or else the folder that the commands use.

    It may be open while the daemon runs; each sees the other's changes. Use one a thread.
    """

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self._home = Home(path)
        self._store = self._home.store()
        self._policy: StoredPolicy | None = None
        self._loaded: tuple[Bundle, LoadedModels] | None = None

    def enrol(
        self,
        name: str,
        faces: MediaInput | Sequence[MediaInput] = (),
        voices: MediaInput | Sequence[MediaInput] = (),
        *,
        videos: Source | Sequence[Source] = (),
        consent: str = "",
        add: bool = False,
        replace: bool = False,
        schedule: str | None = None,
        expires: datetime | None = None,
        different_from: str | Sequence[str] = (),
        no_voice: bool = False,
    ) -> Enrolled:
        """Store a resident, or raise `InputError` with the reason and store nothing.

        `different_from` names residents who only look like this person, such as a twin. That is audited.
        """
        return enrolling.enrol(
            self._home,
            name,
            faces,
            voices,
            videos,
            consent=consent,
            add=add,
            replace=replace,
            schedule=schedule,
            expires=expires,
            different_from=different_from,
            no_voice=no_voice,
            by="api",
        )

    def check(
        self,
        faces: MediaInput | Sequence[MediaInput] = (),
        voice: MediaInput | None = None,
        *,
        video: Source | None = None,
        digits: str | None = None,
    ) -> Decision:
        """Decide on photos and a recording, or on a video. Never moves the lock.

        Raises `InputError` if a file is unreadable, or holds no face or no speech.
        """
        digits = checking.clean_digits(digits)
        sound = video if voice is None else voice
        has_photos = not (isinstance(faces, Sequence) and len(faces) == 0)
        if sound is None or has_photos == (video is not None):
            raise InputError(
                "a check takes either photos and a recording (--face, --voice) or a video (--video)"
            )
        residents, models = self._current()
        if video is None:
            seen, speech = checking.see_photos(models, faces), checking.hear(models, sound, digits)
        else:
            speech = checking.hear(models, sound, digits)
            seen = checking.see_video(models, video, speech)
        evidence = checking.with_reply(seen, speech, digits)
        return Decision.of(decide(evidence, residents.matcher, residents.barred))

    def visits(self, play: Play | None = None) -> VisitRunner:
        """Run the door's visits on your own frames and sound, while this gallery is open. No lock moves.

        `play` is given what the door says, as 16 kHz samples. It must start playing them, and return at once.
        """
        return VisitRunner(self._home, self._store, play)

    def people(self) -> list[Person]:
        return self._store.people.all()

    def remove(self, name: str) -> None:
        """Erase a resident's samples and templates, and their name from the log."""
        self._store.people.remove(name, by="api")

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self) -> tuple[StoredPolicy, LoadedModels]:
        if self._policy is None:
            self._policy = StoredPolicy(self._home, self._store, self._home.settings(), time.monotonic)
        self._policy.refresh()
        bundle = self._policy.bundle
        if self._loaded is None or self._loaded[0] is not bundle:
            self._loaded = bundle, LoadedModels.of(bundle)
        return self._policy, self._loaded[1]
