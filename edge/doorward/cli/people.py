"""doorward people: the residents and their access."""

from collections.abc import Callable
from datetime import datetime

import click

from doorward.access.person import Person
from doorward.access.prompt_budget import longest_wait_seconds
from doorward.access.schedule import parse_moment, refusal
from doorward.cli import credentials
from doorward.cli.output import json_option, show
from doorward.door.wording import words
from doorward.store.clock import WallClock
from doorward.store.home import Home
from doorward.store.people import People

name_argument = click.argument("name")


@click.group()
def command() -> None:
    """List and manage residents. A running door follows each change at once."""


command.add_command(credentials.pin)
command.add_command(credentials.card)


@command.command("list")
@json_option
def list_people(as_json: bool) -> None:
    """Show who is enrolled, and whether each may enter now."""
    _report(as_json, lambda people: people.all())
    with Home().store() as store:
        for resident in store.people.unreadable():
            click.echo(f"Fault: {resident.fault}", err=True)


@command.command("show")
@name_argument
@json_option
def show_person(name: str, as_json: bool) -> None:
    """Show one resident."""
    _report(as_json, lambda people: people.get(name))


@command.command()
@name_argument
@json_option
def remove(name: str, as_json: bool) -> None:
    """Remove a resident and erase their data. To keep the data, suspend them."""
    with Home().store() as store:
        person = store.people.remove(name)
    show(as_json, {"removed": person.name}, f"Removed {person.name}, and erased their data.")


@command.command()
@click.argument("old")
@click.argument("new")
@json_option
def rename(old: str, new: str, as_json: bool) -> None:
    """Change a resident's name. Their samples, rules, PIN, card and history stay."""
    _report(as_json, lambda people: people.rename(old, new))


@command.command()
@name_argument
@json_option
def unlearn(name: str, as_json: bool) -> None:
    """Undo all that the door has learned from a resident's visits. Their enrolment stays."""
    from doorward.store.visits import Visits

    home = Home()
    with home.store() as store:
        count = Visits(home, store).forget(name)
    show(as_json, {"unlearned": count}, f"Visits unlearned: {count}.")


@command.command()
@name_argument
@json_option
def suspend(name: str, as_json: bool) -> None:
    """Keep a resident out until `resume`."""
    _report(as_json, lambda people: people.suspend(name))


@command.command()
@name_argument
@json_option
def resume(name: str, as_json: bool) -> None:
    """End a suspension."""
    _report(as_json, lambda people: people.resume(name))


@command.command()
@name_argument
@click.argument("hours")
@json_option
def schedule(name: str, hours: str, as_json: bool) -> None:
    """Limit a resident to weekly HOURS, such as "mon-fri 08:00-18:00; sat 22:00-02:00", or "always"."""
    _report(as_json, lambda people: people.set_schedule(name, None if hours == "always" else hours))


@command.command()
@name_argument
@click.argument("when")
@json_option
def expire(name: str, when: str, as_json: bool) -> None:
    """Make a resident a guest until WHEN: 2027-03-01 (that day's end), "2027-03-01 18:00", 3d or "never"."""
    moment = None if when == "never" else parse_moment(when, Home().settings().clock.zone)
    _report(as_json, lambda people: people.set_expiry(name, moment))


@command.command()
@name_argument
@json_option
def unblock(name: str, as_json: bool) -> None:
    """Clear the delay that follows failed replies, or too many prompts."""
    _report(as_json, lambda people: people.clear_prompts(name))


def _report(as_json: bool, action: Callable[[People], Person | list[Person]]) -> None:
    home = Home()
    with home.store() as store:
        result = action(store.people)
        clock = WallClock(store, home.settings().clock)
        now = clock.now()
    people = result if isinstance(result, list) else [result]
    rows = [person.as_dict(clock.zone) | {"refusal": words(refusal(person, now))} for person in people]
    lines = [_describe(person, now, row["expires"]) for person, row in zip(people, rows, strict=True)]
    if any(person.damaged for person in people):
        lines.append("To make damaged templates again from the stored samples: doorward models mend")
    if now is None and any(person.schedule or person.expires is not None for person in people):
        lines.append("If the time is right, say so with: doorward clock confirm")
    text = "\n".join(lines) or "Nobody is enrolled. Add someone with: doorward enroll NAME"
    show(as_json, rows if isinstance(result, list) else rows[0], text)


def _describe(person: Person, now: datetime | None, expires: str | None) -> str:
    barred, delay = words(refusal(person, now)), longest_wait_seconds(person)
    notes = [
        f"kept out now ({barred})" if barred else "may enter now",
        person.schedule and f"hours {person.schedule}",
        expires and f"guest until {expires}",
        delay and f"waits {delay:.0f} s between prompts after too many without a grant",
        f"{person.faces} face and {person.voices} voice samples",
    ]
    return f"{person.name}: {', '.join(note for note in notes if note)}"
