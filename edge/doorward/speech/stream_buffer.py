"""A growing array whose rows keep their numbers when its start is thrown away."""

import numpy as np

from doorward.media.arrays import Floats


class StreamBuffer:
    def __init__(self, *row: int) -> None:
        self._rows = np.empty((0, *row), np.float32)
        self.first = self.end = 0

    def write(self, rows: Floats, at: int | None = None) -> None:
        """Append, or replace everything from row `at` on."""
        start = (self.end if at is None else at) - self.first
        if start + len(rows) > len(self._rows):
            larger = np.empty((2 * start + len(rows), *self._rows.shape[1:]), np.float32)
            larger[:start] = self._rows[:start]
            self._rows = larger
        self._rows[start : start + len(rows)] = rows
        self.end = self.first + start + len(rows)

    def read(self, start: int = 0, end: int | None = None) -> Floats:
        """A view of the rows in that range that exist."""
        end = self.end if end is None else min(end, self.end)
        return self._rows[max(start - self.first, 0) : max(end - self.first, 0)]

    def forget(self, before: int) -> None:
        if before > self.first:
            self._rows, self.first = self.read(before), before
