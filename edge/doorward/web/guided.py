"""Follows a guided enrolment in the daemon, for the page to poll."""

import threading
import time
from typing import Any

import msgspec

from doorward.daemon.control.client import ControlCall, ControlClient
from doorward.enrolment.guide.messages import EnrolmentRequest, Progress
from doorward.errors import DoorwardError, InputError

UNWATCHED_SECONDS = 10.0
"""Whoever stands at the door gets enrolled, so an enrolment that nobody is watching is cancelled."""


class GuidedEnrolment:
    def __init__(self, daemon: ControlClient, unwatched_seconds: float = UNWATCHED_SECONDS) -> None:
        self._daemon, self._unwatched_seconds = daemon, unwatched_seconds
        self._starting = threading.Lock()
        self._call: ControlCall | None = None
        self._watched = 0.0
        self._latest: dict[str, Any] = {}

    def start(self, application: EnrolmentRequest) -> None:
        with self._starting:
            if "progress" in self._latest:
                raise InputError("another enrolment is under way")
            self._call = call = self._daemon.enrol(application)
            self._watched = time.monotonic()
            self._note(Progress("Getting ready"))
            threading.Thread(target=self._follow, args=(call,), daemon=True).start()

    def watch(self) -> dict[str, Any]:
        """One of `progress`, `result` and `error`, or nothing before the first enrolment."""
        self._watched = time.monotonic()
        return self._latest

    def cancel(self) -> None:
        if self._call:
            self._call.cancel()

    def _follow(self, call: ControlCall) -> None:
        try:
            self._latest = {"result": call.follow(self._note)}
        except DoorwardError as error:
            self._latest = {"error": error}

    def _note(self, progress: Progress) -> None:
        self._latest = {"progress": msgspec.to_builtins(progress)}
        if time.monotonic() - self._watched > self._unwatched_seconds:
            self.cancel()
