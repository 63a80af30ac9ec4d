"""How this device's lock is wired. It is remembered apart from doorward.toml, which may be lost."""

from contextlib import suppress
from pathlib import Path

import msgspec

from doorward.errors import DoorwardError, InputError
from doorward.settings import LockSettings, Settings
from doorward.store import settings_file

PINS = (
    "pin",
    "unlock_level",
    "exit_pin",
    "contact_pin",
    "led_pin",
    "buzzer_pin",
    "bell_pin",
    "wiegand_d0_pin",
    "wiegand_d1_pin",
)


class Wiring:
    def __init__(self, settings_path: Path) -> None:
        self._settings_path = settings_path
        self.remembered_path = settings_path.with_name("lock.remembered")
        self.restored_path = settings_path.with_name("lock.restored")

    def applied(self, written: Settings) -> Settings:
        """The settings to run with. Remembers their lock, or puts back one that they have lost.

        After a loss the door only observes: whatever else the file said is unknown too.
        """
        if written.lock.pin is not None:
            self.remember(written.lock)
        elif self.remembered_path.exists():
            door = msgspec.structs.replace(written.door, observe=True)
            return msgspec.structs.replace(written, lock=self.remembered() or written.lock, door=door)
        return written

    def current(self) -> LockSettings:
        """The lock as doorward.toml has it, as far as that can be read, or else as it is remembered."""
        try:
            lock = settings_file.read_lock(self._settings_path)
        except InputError:
            if remembered := self.remembered():
                return remembered
            raise
        return lock if lock.pin is not None else self.remembered() or lock

    def loss(self) -> str | None:
        """The fault to report if this home has had a lock, and doorward.toml no longer says where."""
        if not self.remembered_path.exists():
            return None
        try:
            if settings_file.read_lock(self._settings_path).pin is not None:
                return None
            cause = f"{self._settings_path} no longer names the lock's pin"
        except InputError as error:
            cause = f"the lock's pin can't be read from the settings ({error})"
        lock = self.remembered()
        held = f"The lock is held locked, with {describe(lock)}" if lock else "The lock can't be driven"
        return f"{cause}. {held}. Put [lock] back. If the lock is gone for good: doorward lock --forget"

    def remembered(self) -> LockSettings | None:
        return _read(self.remembered_path)

    def remember(self, lock: LockSettings) -> None:
        if lock != self.remembered():
            with suppress(DoorwardError):  # a read-only or full card must not stop the door
                _write(self.remembered_path, lock)

    def forget(self) -> None:
        _delete(self.remembered_path)

    def restored(self) -> LockSettings | None:
        """A restored backup's wiring, until the owner confirms it or sets a pin of their own."""
        return None if self.remembered_path.exists() else _read(self.restored_path)

    def offer(self, lock: LockSettings | None) -> None:
        """Keep a backup's wiring for the owner to confirm, or with None withdraw it."""
        if lock:
            _write(self.restored_path, lock)
        else:
            _delete(self.restored_path)


def pins_of(lock: LockSettings) -> dict[str, int | str]:
    return {key: value for key in PINS if (value := getattr(lock, key)) is not None}


def describe(lock: LockSettings) -> str:
    """The wiring as doorward.toml writes it, on one line."""
    return ", ".join(f"{key} = {msgspec.json.encode(value).decode()}" for key, value in pins_of(lock).items())


def _read(path: Path) -> LockSettings | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=LockSettings)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def _write(path: Path, lock: LockSettings) -> None:
    from doorward.store import durable

    durable.write(path, msgspec.json.encode(lock))


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"can't delete {path}: {error.strerror}") from error
