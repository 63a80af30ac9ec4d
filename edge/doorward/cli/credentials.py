"""`doorward people pin` and `people card`. Neither is ever an argument, which the shell's history keeps."""

import sys

import click

from doorward.access.credentials import Credential, CredentialKind, random_pin
from doorward.cli.codes import NO_KEYPAD
from doorward.cli.output import json_option, show
from doorward.errors import DeviceError
from doorward.store.home import Home

LONGEST_LINE = 256

remove_option = click.option("--remove", is_flag=True, help="Take it away.")


@click.command()
@click.argument("name")
@click.option("--random", "drawn", is_flag=True, help="Draw one, and show it once.")
@remove_option
@json_option
def pin(name: str, drawn: bool, remove: bool, as_json: bool) -> None:
    """Give a resident a PIN of 6 to 8 digits, to use with their face in place of their voice.

    It is asked for, or read from standard input.
    """
    if drawn and remove:
        raise click.UsageError("choose between --random and --remove")
    home, name = Home(), _enrolled(name)
    if remove:
        _remove(home, name, CredentialKind.PIN, as_json)
        return
    credential = random_pin() if drawn else Credential.pin(_ask(f"PIN for {name}"))
    _set(home, name, credential)
    shown = f": {credential.digits}. It can't be shown again." if drawn else "."
    result = {"name": name, "kind": "pin", "set": True} | ({"pin": credential.digits} if drawn else {})
    show(as_json, result, f"{name} has a new PIN{shown}")


@click.command()
@click.argument("name")
@click.option("--number", "typed", is_flag=True, help="Type its number, or give that on standard input.")
@remove_option
@json_option
def card(name: str, typed: bool, remove: bool, as_json: bool) -> None:
    """Give a resident a card, to use with their face in place of their voice.

    Hold it to the running door's reader when asked.
    """
    if typed and remove:
        raise click.UsageError("choose between --number and --remove")
    home, name = Home(), _enrolled(name)
    if remove:
        _remove(home, name, CredentialKind.CARD, as_json)
        return
    if typed:
        _set(home, name, Credential.card(_ask('Card number, such as "123,45678"')))
    elif home.daemon_running():
        from doorward.daemon.control.client import ControlClient

        click.echo(f"Hold the card for {name} to the reader now.", err=True)
        ControlClient(home).read_card(name, "cli")
    else:
        raise DeviceError("the door must be running to read a card. Start it, or type it in with --number")
    show(as_json, {"name": name, "kind": "card", "set": True}, f"{name} has a new card.")


def _enrolled(name: str) -> str:
    """The name as it is stored. A mistyped one fails before anything is asked for."""
    with Home().store() as store:
        return store.people.get(name).name


def _ask(question: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(question, hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.buffer.readline(LONGEST_LINE).decode("utf-8-sig", errors="replace")


def _set(home: Home, name: str, credential: Credential) -> None:
    with home.store() as store:
        store.credentials.set(name, credential)
    if not home.settings().has_keypad:
        click.echo(NO_KEYPAD, err=True)


def _remove(home: Home, name: str, kind: CredentialKind, as_json: bool) -> None:
    with home.store() as store:
        person = store.credentials.remove(name, kind)
        stranded = not person.voices and not store.credentials.kinds(name)
    note = " They have no voice enrolled, so they now have no way in." if stranded else ""
    show(as_json, {"name": name, "kind": kind.value, "set": False}, f"{name} has no {kind.label} now.{note}")
