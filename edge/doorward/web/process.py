"""The daemon's hold on the console's process.

Python threads share one interpreter lock, so a busy web server inside the daemon would slow each decision.
"""

import logging
import subprocess
import sys
import threading

from doorward.home import Home
from doorward.web import network, password

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2, 300

log = logging.getLogger(__name__)


class _Child:
    """Starts the console, and again whenever it ends, until `stop`."""

    def __init__(self, home: Home) -> None:
        self.url: str | None = None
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
        while process := self._start():
            with process:
                assert process.stdout
                self.url = process.stdout.readline().strip() or None
                self.tried.set()
                if self.url:
                    log.info("Console: %s", self.url)
                    pause = FIRST_RETRY_SECONDS
                process.wait()
            self.url = None
            if not self._stopping.wait(pause):
                log.warning("The console ended with status %s. Starting it again", process.returncode)
            pause = min(2 * pause, LAST_RETRY_SECONDS)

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
    """A context manager. Entering doesn't wait for the console to listen."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._child: _Child | None = None
        self._changing = threading.Lock()
        self._open = False

    def __enter__(self) -> "ConsoleProcess":
        self._open = True
        self._renew()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._open = False
            if self._child:
                self._child.stop()

    @property
    def url(self) -> str | None:
        return child.url if (child := self._child) else None

    def wait(self, timeout: float = 50) -> str | None:
        """The console's address once it listens. None if it is off, or failed to start."""
        if child := self._child:
            child.tried.wait(timeout)
        return self.url

    def restart(self) -> str | None:
        """Take up a new password or new settings. Everyone is logged out."""
        self._renew()
        return self.wait()

    def _renew(self) -> None:
        settings = self._home.settings().console
        if settings.enabled:
            network.check(self._home, settings)
        with self._home.store() as store:
            has_password = password.stored(store) is not None
        with self._changing:
            if self._child:
                self._child.stop()
            self._child = _Child(self._home) if self._open and settings.enabled and has_password else None
        if settings.enabled and not has_password:
            log.info("The console is off until it has a password: doorward console password")
