"""`doorward codes`: one-time codes for guests."""

from datetime import UTC, datetime
from typing import Any

import click

from doorward.access.codes import DEFAULT_SPAN, grouped
from doorward.access.schedule import parse_moment
from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward.store.clock import WallClock
from doorward.store.home import Home

NO_KEYPAD = "Note: the settings name no keypad yet, so there is nowhere to type or show it."


@click.group()
def command() -> None:
    """Issue, list and revoke one-time codes. Each opens the door once, with no face."""


@command.command()
@click.argument("guest")
@click.option("--from", "starts", metavar="WHEN", help='Such as "2027-03-01 08:00" or 2d. Default: now.')
@click.option(
    "--until",
    "ends",
    metavar="WHEN",
    help='Such as 2027-03-01 (that day\'s end), "2027-03-01 18:00" or 3h. Default: 24 hours after the start.',
)
@json_option
def issue(guest: str, starts: str | None, ends: str | None, as_json: bool) -> None:
    """Make a code for GUEST. It is shown only now."""
    home = Home()
    settings = home.settings()
    zone = settings.clock.zone
    first = None if starts is None else parse_moment(starts, zone, end_of_day=False)
    try:
        last = (first or datetime.now(UTC)) + DEFAULT_SPAN if ends is None else parse_moment(ends, zone)
    except OverflowError:
        raise InputError(f"{starts!r} is too far away") from None
    with home.store() as store:
        if (now := WallClock(store, settings.clock).now()) is None:
            raise InputError("the clock is not known to be set. If it is right, run: doorward clock confirm")
        code, digits = store.codes.issue(guest, first, last, now)
    row = code.as_dict(now, zone)
    lines = [_describe(row), f"Type  {grouped(digits)}  and then # or Enter. It can't be shown again."]
    show(as_json, row | {"code": digits}, "\n".join(lines))
    if not settings.has_keypad:
        click.echo(NO_KEYPAD, err=True)


@command.command("list")
@json_option
def list_codes(as_json: bool) -> None:
    """Show the codes, newest first, without their digits."""
    home = Home()
    with home.store() as store:
        clock = WallClock(store, home.settings().clock)
        now = clock.now()
        rows = [code.as_dict(now, clock.zone) for code in store.codes.all()]
    lines = [_describe(row) for row in rows]
    if rows and now is None:
        lines.append("No code opens until the clock is set. If it is right, run: doorward clock confirm")
    show(as_json, rows, "\n".join(lines) or "There are no codes. Make one with: doorward codes issue GUEST")


@command.command()
@click.argument("number", type=int)
@json_option
def revoke(number: int, as_json: bool) -> None:
    """Withdraw the code with this NUMBER in `codes list`."""
    home = Home()
    with home.store() as store:
        row = store.codes.revoke(number).as_dict(None, home.settings().clock.zone)
    show(as_json, row, _describe(row))


def _describe(row: dict[str, Any]) -> str:
    state = f"used at {row['used']}" if row["used"] else row["state"]
    return f"Code {row['id']} for {row['guest']}: {state}, from {row['starts']} until {row['ends']}"
