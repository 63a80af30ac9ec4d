"""The state folder: settings, store, key and the daemon's lock."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from doorward import settings
from doorward.errors import InputError, StoreError
from doorward.settings import Settings
from doorward.store import settings_file
from doorward.store.wiring import Wiring

if TYPE_CHECKING:
    from doorward.models.bundle import Bundle
    from doorward.store.core import Store

STARTING_SECONDS = 60


class Home:
    """Making one touches nothing. The folder, the key and the store appear when first needed."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("DOORWARD_HOME")
        if not chosen:
            from platformdirs import user_data_path

            chosen = user_data_path("doorward")
        self.path = Path(chosen).expanduser().absolute()
        self.settings_path = self.path / "doorward.toml"
        self.store_path = self.path / "store.db"
        # Tells a store that has vanished from one that never was.
        self.marker_path = self.path / "store.created"
        self.wiring = Wiring(self.settings_path)

    def settings(self) -> Settings:
        return self.wiring.applied(settings_file.read(self.settings_path))

    def change_settings(self, section: str, **values: Any) -> None:
        text = settings_file.text_of(self.settings_path) or settings.TEMPLATE.read_text()
        text = settings.changed(text, self.settings_path, section, values)
        self.write_private(self.settings_path.name, text.encode())
        self.settings()  # so that new wiring is remembered

    def key_path(self, chosen: Settings) -> Path:
        return self.path / Path(chosen.store.key_file).expanduser()

    def store(self, *, trial: bool = False) -> "Store":
        """Open the store, on a connection of its own. Only a home that never had one gets a new one.

        It is migrated first. A `trial` migrates only a copy in memory, and then can't be written to.
        """
        from doorward.store import durable
        from doorward.store.cipher import Cipher
        from doorward.store.core import Store
        from doorward.store.database import Database

        durable.sweep(self.path)
        chosen = self.settings()
        key_path = self.key_path(chosen)
        if not os.path.lexists(self.marker_path):
            self._start(key_path)
        if not self.store_path.exists():
            raise StoreError(
                f"{self.store_path} is missing. Put it back, or restore a backup (doorward restore). "
                f"To start again with nobody enrolled, delete {self.marker_path}"
            )
        database = Database(self.store_path, Cipher(read_key(key_path)), trial=trial)
        return Store(database, chosen.log.max_events)

    def bundle(self) -> "Bundle":
        """The active bundle. A new home takes a copy of the shipped one."""
        from doorward.models.bundle import Bundle

        with self.store() as store:
            if not store.bundles.slots():
                store.bundles.adopt(Bundle.open(), shipped=True)
            return store.bundles.open(store.bundles.slots()[0], self.settings().door.threads)

    def write_private(self, name: str, content: bytes) -> Path:
        from doorward.store import durable

        self._make()
        durable.write(self.path / name, content)
        return self.path / name

    @contextmanager
    def daemon_lock(self) -> Iterator[None]:
        """Held by the one daemon of this home. The kernel releases it however the process ends."""
        # The lock is on the folder, which needs no write. The wait outlasts a `daemon_running` elsewhere.
        with self._lock(self.path, 0.3, f"doorward is already running on {self.path}. Stop it first"):
            yield

    def daemon_running(self) -> bool:
        if not self.path.is_dir():
            return False
        try:
            with self._lock(self.path, 0.1, ""):
                return False
        except InputError:
            return True

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Held while a store is created or restored."""
        with self._lock(
            self.path / "store.lock", STARTING_SECONDS, f"another command is setting up {self.path}"
        ):
            yield

    @contextmanager
    def _lock(self, path: Path, seconds: float, refusal: str) -> Iterator[None]:
        self._make()
        deadline = time.monotonic() + seconds
        with ExitStack() as stack:
            try:
                descriptor = os.open(path, os.O_RDONLY | (0 if path.is_dir() else os.O_CREAT), 0o600)
                stack.callback(os.close, descriptor)
                while not _locked(descriptor):
                    if time.monotonic() > deadline:
                        raise InputError(refusal)
                    time.sleep(0.02)
            except OSError as error:
                raise StoreError(f"can't use {path}: {error.strerror}") from error
            yield

    def _make(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"can't make the folder {self.path}: {error.strerror}. Check DOORWARD_HOME"
            ) from error

    def _start(self, key_path: Path) -> None:
        """Each step is atomic and can be repeated, so a first start may be cut short anywhere."""
        from doorward.store import cipher, durable
        from doorward.store.core import Store

        with self.starting():
            if os.path.lexists(self.marker_path):
                return
            if not os.path.lexists(self.settings_path):
                durable.write(self.settings_path, settings.TEMPLATE.read_bytes())
            if not os.path.lexists(self.store_path):
                if not os.path.lexists(key_path):
                    write_key(key_path, cipher.new_key())
                with durable.replacing(self.store_path) as draft:
                    Store.create(draft, read_key(key_path))
            durable.write(self.marker_path, b"")


def _locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def read_key(path: Path) -> bytes:
    from doorward.store.cipher import KEY_BYTES

    try:
        key = bytes.fromhex(path.read_text())
    except OSError as error:
        raise StoreError(
            f"can't read the store's key, {path}: {error.strerror}. If it is on a USB stick, plug that in"
        ) from error
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise StoreError(f"{path} is not a doorward key: it should hold {2 * KEY_BYTES} hexadecimal digits")
    return key


def write_key(path: Path, key: bytes) -> None:
    from doorward.store import durable

    durable.write(path, f"{key.hex()}\n".encode())
