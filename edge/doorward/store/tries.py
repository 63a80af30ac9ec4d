"""The counts behind the keypad's attempt budget."""

from doorward.access.guess_budget import FREE_TRIES
from doorward.store.cipher import Unreadable
from doorward.store.database import Database


class Tries:
    """The door's own tally, which is not audited."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> dict[int, int]:
        rows = self._db.run("SELECT person, CAST(record AS BLOB) FROM failed_tries")
        return {account: self._count(account, sealed) for account, sealed in rows}

    def save(self, account: int, count: int) -> None:
        with self._db.writing():
            if count:
                sealed = self._db.cipher.seal(bytes([count]), _place(account))
                self._db.run("REPLACE INTO failed_tries VALUES (?, ?)", account, sealed)
            else:
                self._db.run("DELETE FROM failed_tries WHERE person = ?", account)

    def _count(self, account: int, sealed: bytes) -> int:
        """A damaged count is taken to be the highest."""
        try:
            return self._db.cipher.unseal(sealed, _place(account))[0]
        except Unreadable:
            return FREE_TRIES


def _place(account: int) -> str:
    return f"failed tries {account}"
