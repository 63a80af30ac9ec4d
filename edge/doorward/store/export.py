"""The audit log as CSV or JSON."""

from collections.abc import Iterable
from datetime import tzinfo
from typing import TextIO

import msgspec

from doorward.store.log import Event
from doorward.store.records import iso
from doorward.tables import write_table


def write_csv(file: TextIO, events: Iterable[Event], zone: tzinfo | None = None) -> None:
    """One row an event. Its details are JSON, in the last column."""
    rows = ((e.id, iso(e.time, zone), e.kind, e.person or "", e.reason, _json(e.details)) for e in events)
    write_table(file, Event.__struct_fields__, rows)


def write_json(file: TextIO, events: Iterable[Event], zone: tzinfo | None = None) -> None:
    file.write(_json([event.as_dict(zone) for event in events]) + "\n")


def _json(value: object) -> str:
    """Unlike the standard library's encoder, this writes an infinite score as null, which is valid JSON."""
    return msgspec.json.encode(value).decode()
