"""doorward log: the audit log."""

import os
import sys
from datetime import tzinfo
from pathlib import Path
from typing import TextIO

import click

from doorward.access.person import iso
from doorward.access.schedule import parse_moment
from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward.store import durable, export
from doorward.store.home import Home
from doorward.store.log import LogEntry

SHOWN = 50


@click.group(invoke_without_command=True)
@click.option("--person", help="Only this resident's events.")
@click.option("--kind", help="Only events of this kind, such as granted or denied.")
@click.option("--since", help='2027-03-01, "2027-03-01 18:00", or a span back from now such as 12h or 3d.')
@click.option("--until", help="Like --since. A date includes that day.")
@click.option(
    "--limit", type=click.IntRange(min=1), help=f"The newest N.  [default: {SHOWN}; all in an export]"
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@click.option("--output", type=Path, help="Export to a new .csv or .json file.")
@click.pass_context
def command(
    context: click.Context,
    person: str | None,
    kind: str | None,
    since: str | None,
    until: str | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
) -> None:
    """Show or export the audit log, oldest first."""
    if context.invoked_subcommand:
        return
    if output:
        as_json, as_csv = (
            as_json or output.suffix.lower() == ".json",
            as_csv or output.suffix.lower() == ".csv",
        )
        if os.path.lexists(output):
            raise InputError(f"{output} exists already. Give the export a new name")
    if (as_json and as_csv) or (output and not as_json and not as_csv):
        raise InputError("choose one format: CSV or JSON")
    home = Home()
    zone = home.settings().clock.zone
    with home.store() as store:
        events = store.log.query(
            kind,
            person,
            since=parse_moment(since, zone, ago=True, end_of_day=False) if since else None,
            until=parse_moment(until, zone, ago=True) if until else None,
            limit=limit or (None if as_json or as_csv else SHOWN),
        )[::-1]
        if kind and not events and kind not in (kinds := store.log.kinds()):
            click.echo(f"The kinds in the log are: {', '.join(kinds) or 'none yet'}", err=True)
    write = export.write_json if as_json else export.write_csv if as_csv else _write_lines
    if output:
        encoding = "utf-8-sig" if as_csv else "utf-8"  # Excel needs the mark to show accents
        with durable.replacing(output) as draft, draft.open("w", encoding=encoding, newline="") as file:
            write(file, events, zone)
        click.echo(f"Wrote {len(events)} events to {output}.")
    else:
        write(sys.stdout, events, zone)


@command.command()
@json_option
def verify(as_json: bool) -> None:
    """Check that no event was altered, removed or put in."""
    with Home().store() as store:
        ends = store.log.verify()
    count = ends.last - ends.first + 1
    result = {"intact": True, "events": count, "first": ends.first, "last": ends.last}
    show(as_json, result, f"The log is intact: {count} events, the newest is number {ends.last}.")


def _write_lines(file: TextIO, events: list[LogEntry], zone: tzinfo | None) -> None:
    for event in events:
        who = f"{event.person}: " if event.person else ""
        line = f"{event.id:>6}  {iso(event.time, zone)}  {event.kind:<10}  {who}{event.reason}"
        # A reason can quote a device or a client, and must not steer the terminal.
        file.write("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) + "\n")
    if not events:
        file.write("No events.\n")
