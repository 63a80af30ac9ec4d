"""The console's one password, kept as a salted scrypt hash in the store."""

import unicodedata
from typing import TYPE_CHECKING

from doorward.errors import InputError

if TYPE_CHECKING:
    from doorward.store.core import Store

SECRET = "console password"
SHORTEST, LONGEST = 10, 256


def stored(store: "Store") -> bytes | None:
    return store.secrets.get(SECRET)


def change(store: "Store", password: str) -> None:
    from werkzeug.security import generate_password_hash

    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(
            f"the password needs {SHORTEST} to {LONGEST} characters. A few unrelated words will do"
        )
    if not password.isprintable():
        raise InputError("the password holds a character that can't be typed into a browser")
    store.secrets.set(SECRET, generate_password_hash(_normal(password), "scrypt").encode())
    store.log.append("password_changed", reason="the console's password was set")


def matches(hashed: bytes, password: str) -> bool:
    from werkzeug.security import check_password_hash

    return check_password_hash(hashed.decode(), _normal(password))


def _normal(password: str) -> str:
    """Keyboards differ in how they spell an accent."""
    return unicodedata.normalize("NFKC", password)
