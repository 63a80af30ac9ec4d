"""Work on a timer: moving to a release's models, writing backups and erasing old snapshots.

The first two run as commands in a process of their own, so that neither their load nor a crash in a new model
reaches the door.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Self

from doorward.door.events import Part
from doorward.errors import CheckFailed
from doorward.models import bundle as bundles
from doorward.models.bundle import Bundle
from doorward.store import backup_plan
from doorward.store.core import Store
from doorward.store.home import Home
from doorward.store.visits import Visits

ROUND_SECONDS = 60
RETRY_SECONDS = {Part.MODELS: 6 * 3600, Part.BACKUP: 600}
COMMAND_SECONDS = 3600
NICENESS = 15
# The cause may name a resident, and a fault's words stay in the log after a removal.
MODELS_BEHIND = "the door is still on an earlier release's models. For the cause, run: doorward models follow"
PARTS = (Part.MODELS, Part.BACKUP, Part.SNAPSHOTS)


class Upkeep:
    """A context manager that runs `step` once a minute. It writes only when something is due."""

    def __init__(self, home: Home, clock: Callable[[], float] = time.time) -> None:
        self._home, self._clock = home, clock
        self._problems: dict[Part, str | None] = {}
        self._failures: dict[Part, tuple[float, str]] = {}
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._stopping.set()
            if self._process:
                self._process.kill()  # both commands are all or nothing
        self._thread.join(1)

    def problem(self, part: Part) -> str | None:
        return self._problems.get(part)

    def step(self) -> None:
        for part, job, lead in (
            (Part.SNAPSHOTS, self._prune, "old snapshots can't be erased"),
            (Part.MODELS, self._follow, "this release's models can't be installed"),
            (Part.BACKUP, self._back_up, "no backup was written"),
        ):
            try:
                with self._home.store() as store:
                    problem = job(store)
            except Exception as error:  # one job's failure must not end the others
                problem = f"{lead}: {error}"
            if self._stopping.is_set():
                return
            self._problems[part] = problem

    def _run(self) -> None:
        self.step()
        while not self._stopping.wait(ROUND_SECONDS):
            self.step()

    @cached_property
    def _shipped(self) -> Bundle:
        """Only its manifest is compared, so a second copy of the models is neither read nor kept."""
        return Bundle(bundles.DEFAULT, json.loads((bundles.DEFAULT / bundles.MANIFEST).read_bytes()), {})

    def _prune(self, store: Store) -> str | None:
        Visits(self._home, store).prune()
        return None

    def _follow(self, store: Store) -> str | None:
        try:
            if store.bundles.follows_releases() and store.bundles.behind(self._shipped):
                self._command(Part.MODELS, "models", "follow")
        except CheckFailed:
            return MODELS_BEHIND
        return None

    def _back_up(self, store: Store) -> str | None:
        if (plan := backup_plan.read(store)) and backup_plan.due(store, plan, self._clock()):
            self._command(Part.BACKUP, "backup", "--now")
        return None

    def _command(self, part: Part, *arguments: str) -> None:
        """Raises CheckFailed with the command's last words, and so again until it is time for another try."""
        failure = self._failures.get(part)
        if not failure or not 0 <= self._clock() - failure[0] < RETRY_SECONDS[part]:
            if (words := self._call(arguments)) is None:
                self._failures.pop(part, None)
                return
            failure = self._failures[part] = self._clock(), words
        raise CheckFailed(failure[1])

    def _call(self, arguments: tuple[str, ...]) -> str | None:
        """None if the command succeeded."""
        with self._starting:
            if self._stopping.is_set():
                return None
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "doorward", *arguments],
                env=os.environ | {"DOORWARD_HOME": str(self._home.path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                errors="backslashreplace",
                process_group=0,
            )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
        try:
            words = process.communicate(timeout=COMMAND_SECONDS)[1].strip()
        except subprocess.TimeoutExpired:
            process.kill()
            return "it did not finish within an hour"
        if process.returncode == 0:
            return None
        return (
            words.rpartition("\n")[2].removeprefix("Error: ") or f"it ended with status {process.returncode}"
        )
