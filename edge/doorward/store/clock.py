"""The local time, when something vouches for it. A Pi without a clock battery boots with a wrong date."""

import ctypes
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from doorward.errors import CheckFailed
from doorward.settings import ClockSettings

if TYPE_CHECKING:
    from doorward.store.core import Store

EARLIEST = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
BATTERY_AGREES_SECONDS = 60
CONFIRMED = "clock confirmed in boot"
TIME_ERROR = 5
SOURCES = {
    "network": "set from the network",
    "battery": "kept by the clock battery",
    "owner": "confirmed by the owner",
    None: "not known to be right",
}


def kernel_is_synchronised() -> bool:
    """What chrony, ntpd or timesyncd last told the kernel. With no mode set, adjtimex only reads."""
    libc = ctypes.CDLL(None)
    return hasattr(libc, "adjtimex") and 0 <= libc.adjtimex(ctypes.create_string_buffer(512)) < TIME_ERROR


class WallClock:
    def __init__(
        self,
        store: "Store",
        settings: ClockSettings,
        root: Path = Path("/"),
        synchronised: Callable[[], bool] = kernel_is_synchronised,
    ) -> None:
        self.zone = settings.zone
        self._store, self._root, self._synchronised = store, root, synchronised
        self._network_seen = False

    def now(self) -> datetime | None:
        """Local time, or None while it may be wrong."""
        return self.reading() if self.source() else None

    def reading(self) -> datetime:
        """What the system's clock shows, right or not."""
        return datetime.now(UTC).astimezone(self.zone)

    def source(self) -> str | None:
        """Who vouches for the time: "network", "battery", "owner" or nobody."""
        if time.time() < EARLIEST:
            return None
        # A clock that was set since the boot stays good when the network goes.
        self._network_seen = (
            self._network_seen
            or (self._root / "run/systemd/timesync/synchronized").exists()
            or self._synchronised()
        )
        if self._network_seen:
            return "network"
        # A Pi 5 without a battery has this clock too, but it restarts from 1970.
        battery = self._read("sys/class/rtc/rtc0/since_epoch")
        if battery.isdigit() and abs(int(battery) - time.time()) < BATTERY_AGREES_SECONDS:
            return "battery"
        return "owner" if self._store.secrets.get(CONFIRMED) == self._boot() else None

    def confirm(self, by: str = "cli") -> None:
        """The owner's word that the clock is right. It holds until the next boot."""
        if time.time() < EARLIEST:
            raise CheckFailed(
                f"{self.reading():%Y-%m-%d} can't be right. Set the time first: sudo date -s TIME"
            )
        with self._store.database.writing():
            self._store.secrets.set(CONFIRMED, self._boot())
            self._store.log.append("clock", None, "the owner confirmed the time", {"by": by})

    def _boot(self) -> bytes:
        if boot := self._read("proc/sys/kernel/random/boot_id"):
            return boot.encode()
        import psutil

        return str(psutil.boot_time()).encode()

    def _read(self, name: str) -> str:
        try:
            return (self._root / name).read_text().strip()
        except OSError:
            return ""
