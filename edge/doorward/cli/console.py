"""`doorward console`: the web console's password and TLS."""

import sys
from typing import Any

import click

from doorward.cli.output import json_option, show
from doorward.daemon import console_address
from doorward.daemon.control.client import ControlClient
from doorward.errors import InputError
from doorward.store import password
from doorward.store.home import Home
from doorward.web import certificate

CERTIFICATE, KEY = "console-certificate.pem", "console-key.pem"


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Show where the web console is. The daemon serves it, once it has a password."""
    if context.invoked_subcommand is None:
        home = Home()
        _report(
            home, as_json, ControlClient(home).look().status["console_url"] if home.daemon_running() else None
        )


@command.command("password")
@json_option
def set_password(as_json: bool) -> None:
    """Set the password, and log everyone out. It is asked for, or read from a pipe."""
    if sys.stdin.isatty():
        new = click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        new = sys.stdin.readline().rstrip("\r\n")
    home = Home()
    with home.store() as store:
        password.change(store, new)
    _apply(home, as_json, "The password is set.")


@command.command()
@click.option("--host", default="0.0.0.0", show_default=True, help="The address to listen on.")
@click.option("--name", "names", multiple=True, help="Another name by which you reach this machine.")
@json_option
def tls(host: str, names: tuple[str, ...], as_json: bool) -> None:
    """Make a new certificate, and listen on the network."""
    if not (ip := console_address.address(host)):
        raise InputError(f"--host takes an address of this machine, or 0.0.0.0 for all, not {host!r}")
    home = Home()
    extra = list(dict.fromkeys(name.lower() for name in (*home.settings().console.names, *names)))
    addresses = certificate.own_addresses() if ip.is_unspecified else [host]
    public, private = certificate.make([*console_address.own_names(), "localhost", *addresses, *extra])
    home.write_private(KEY, private)
    home.write_private(CERTIFICATE, public)
    home.change_settings("console", host=host, names=extra, certificate=CERTIFICATE, key=KEY)
    _apply(
        home, as_json, "TLS is set up. A browser will warn of the certificate: compare its SHA-256 with this."
    )


def _apply(home: Home, as_json: bool, done: str) -> None:
    _report(home, as_json, ControlClient(home).restart_console() if home.daemon_running() else None, done)


def _report(home: Home, as_json: bool, url: str | None, *lines: str) -> None:
    settings = home.settings().console
    with home.store() as store:
        has_password = password.stored(store) is not None
    result: dict[str, Any] = {
        "url": url or console_address.url(settings, settings.port),
        "listening": url is not None,
        "password_set": has_password,
        "certificate": None,
    }
    if settings.certificate:
        console_address.check(home, settings)
        result["certificate"] = facts = certificate.describe((home.path / settings.certificate).read_bytes())
        lines += (f"Certificate: SHA-256 {facts['sha256']}, valid until {facts['expires']}",)
    if url:
        state = f"The console is at {url}"
    elif not settings.enabled:
        state = f"The console is turned off: see console.enabled in {home.settings_path}"
    elif not has_password:
        state = "The console is off until it has a password: doorward console password"
    elif home.daemon_running():
        state = f"The console isn't listening at {result['url']}. The daemon's log says why"
    else:
        state = f"The console will be at {result['url']} while `doorward run` runs"
    show(as_json, result, "\n".join((*lines, state)))
