"""Events for one subscriber, on its own thread, so that a slow one holds up nobody else."""

import logging
import threading
from collections import deque

from doorward.door.events import Event, EventKind, Report

CAPACITY = 1000
CLOSE_SECONDS = 5.0

logger = logging.getLogger(__name__)


class SubscriberQueue:
    def __init__(self, deliver: Report) -> None:
        self._deliver = deliver
        self._changed = threading.Condition()
        self._events: deque[Event] = deque()
        self._dropped = 0
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="events", daemon=True)
        self._thread.start()

    def put(self, event: Event) -> None:
        """Never waits. If the subscriber is too far behind, it is told how many events it missed."""
        with self._changed:
            if len(self._events) < CAPACITY:
                self._events.append(event)
            else:
                self._dropped += 1
            self._changed.notify_all()

    def flush(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._events, timeout)

    def close(self) -> None:
        """Deliver what is queued, and end."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if threading.current_thread() is not self._thread:
            self._thread.join(CLOSE_SECONDS)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._events or self._closed)
                if not self._events:
                    return
                event = self._events[0]
            try:
                self._deliver(event)
            except Exception:
                logger.exception("a subscriber failed on a %s event", event.kind)
            with self._changed:
                self._events.popleft()
                if self._dropped:
                    self._events.append(Event(EventKind.FAULT, f"{self._dropped} events were dropped"))
                    self._dropped = 0
                self._changed.notify_all()
