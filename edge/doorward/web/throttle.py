"""Limits on guessing the password."""

import threading
import time
from collections import deque
from collections.abc import Callable

WINDOW_SECONDS = 300
PER_ADDRESS = 5
IN_ALL = 20
"""For a guesser with many addresses. It also bounds the memory."""


class LoginThrottle:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._tries: deque[tuple[float, str]] = deque()
        self._lock = threading.Lock()

    def spend(self, address: str) -> float:
        """Count a try and give 0, or give the seconds until one is allowed.

        A try counts before its password is checked, so that parallel guesses gain nothing.
        """
        with self._lock:
            now = self._clock()
            while self._tries and self._tries[0][0] + WINDOW_SECONDS <= now:
                self._tries.popleft()
            own = [at for at, source in self._tries if source == address]
            if len(own) >= PER_ADDRESS:
                return own[0] + WINDOW_SECONDS - now
            if len(self._tries) >= IN_ALL:
                return self._tries[0][0] + WINDOW_SECONDS - now
            self._tries.append((now, address))
            return 0

    def forgive(self, address: str) -> None:
        with self._lock:
            self._tries = deque(entry for entry in self._tries if entry[1] != address)
