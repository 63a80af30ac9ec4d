"""The audit log as CSV or JSON."""

from collections.abc import Iterable
from datetime import tzinfo
from typing import TextIO

import msgspec

from doorward.access.person import iso
from doorward.media.tables import write_table
from doorward.store.log import LogEntry


def write_csv(file: TextIO, events: Iterable[LogEntry], zone: tzinfo | None = None) -> None:
    """One row an event. Its details are JSON, in the last column."""
    rows = ((e.id, iso(e.time, zone), e.kind, e.person or "", e.reason, _json(e.details)) for e in events)
    write_table(file, LogEntry.__struct_fields__, rows)


def write_json(file: TextIO, events: Iterable[LogEntry], zone: tzinfo | None = None) -> None:
    file.write(_json([event.as_dict(zone) for event in events]) + "\n")


def _json(value: object) -> str:
    """Unlike the standard library's encoder, this writes an infinite score as null, which is valid JSON."""
    return msgspec.json.encode(value).decode()
