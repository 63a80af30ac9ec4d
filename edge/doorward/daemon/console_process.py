"""The daemon's hold on the console's process.

Python threads share one interpreter lock, so a busy web server inside the daemon would slow each decision.
"""

import logging
import subprocess
import sys
import threading

from doorward.daemon import console_address
from doorward.errors import InputError
from doorward.store import password
from doorward.store.home import Home

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2, 300

log = logging.getLogger(__name__)


class _Child:
    """Starts the console, and again whenever it ends, until `stop`."""

    def __init__(self, home: Home, problem: str | None) -> None:
        self.url: str | None = None
        self.problem = problem
        self.tried = threading.Event()
        self._command = [sys.executable, "-P", "-m", "doorward.web", str(home.path)]
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name="console", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._starting:
            self._stopping.set()
            if self._process:
                self._process.terminate()
        self._thread.join(1)

    def _keep_running(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            try:
                listened = self._run_once()
            except OSError as error:
                self.problem, listened = f"the console can't be started: {error}", False
            self.tried.set()
            pause = FIRST_RETRY_SECONDS if listened else pause
            if self._stopping.wait(pause):
                return
            pause = min(2 * pause, LAST_RETRY_SECONDS)

    def _run_once(self) -> bool:
        """Returns when the process has ended, with whether it got as far as listening."""
        if not (process := self._start()):
            return False
        with process:
            assert process.stdout
            line = process.stdout.readline().strip()
            if listened := line.startswith(("http://", "https://")):
                self.url, self.problem, line = line, None, ""
                log.info("Console: %s", self.url)
                self.tried.set()
            process.wait()
        if not self._stopping.is_set():
            self.problem = f"the console is off: {line or f'it ended with status {process.returncode}'}"
        self.url = None
        return listened

    def _start(self) -> subprocess.Popen[str] | None:
        with self._starting:
            if self._stopping.is_set():
                return None
            # It leaves when its input closes, so it can't outlive a killed daemon. Ctrl-C is ours to pass on.
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, text=True, process_group=0
            )
            return self._process


class ConsoleProcess:
    """A context manager. Entering neither waits for the console to listen nor fails: see `problem`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._child: _Child | None = None
        self._changing = threading.Lock()
        self._open = False
        self._problem: str | None = None

    def __enter__(self) -> "ConsoleProcess":
        self._open = True
        try:
            self._renew(keep_trying=True)
        except Exception as error:  # the door outlives its console
            self._problem = f"the console is off: {error}"
        return self

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._open = False
            if self._child:
                self._child.stop()

    @property
    def url(self) -> str | None:
        return child.url if (child := self._child) else None

    @property
    def problem(self) -> str | None:
        """Why a console that should be on is not."""
        return child.problem if (child := self._child) else self._problem

    def wait(self, timeout: float = 50) -> str | None:
        """The console's address once it listens. None if it is off, or failed to start."""
        if child := self._child:
            child.tried.wait(timeout)
        return self.url

    def restart(self) -> str | None:
        """Take up a new password or new settings. Everyone is logged out."""
        self._renew()
        return self.wait()

    def _renew(self, keep_trying: bool = False) -> None:
        """Settings that can't work raise and change nothing, or with `keep_trying` become the `problem`."""
        settings, problem = self._home.settings().console, None
        try:
            if settings.enabled:
                console_address.check(self._home, settings)
        except InputError as error:
            if not keep_trying:
                raise
            problem = f"the console is off: {error}"
        with self._home.store() as store:
            has_password = password.stored(store) is not None
        with self._changing:
            if self._child:
                self._child.stop()
            wanted = self._open and settings.enabled and has_password
            self._child, self._problem = _Child(self._home, problem) if wanted else None, problem
        if settings.enabled and not has_password:
            log.info("The console is off until it has a password: doorward console password")
