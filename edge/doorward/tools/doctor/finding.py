"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """A "warning" leaves the door working. `mend` is empty if all is well, or if `found` already says it."""

    check: str
    state: Literal["ok", "warning", "failed"]
    found: str
    mend: str = ""
