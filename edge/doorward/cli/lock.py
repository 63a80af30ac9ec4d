"""`doorward lock`: what systemd runs after the daemon, however that ended."""

from contextlib import suppress

import click

from doorward.cli.output import json_option, show
from doorward.devices.pins import GpioPins
from doorward.errors import CheckFailed, InputError
from doorward.store import wiring
from doorward.store.home import Home


@click.command("lock")
@click.option("--confirm-restored", is_flag=True, help="This device is wired as the restored backup says.")
@click.option("--forget", is_flag=True, help="The lock is gone, and its pin was taken out on purpose.")
@json_option
def command(confirm_restored: bool, forget: bool, as_json: bool) -> None:
    """Drive the lock's pin to its locked level.

    A killed process leaves the pin as it was. This reads only the pin and its polarity from the settings,
    and needs neither the store nor the models. If the settings have lost them, it drives the pin that this
    home had last, and exits with 1.
    """
    home = Home()
    if confirm_restored:
        _confirm_restored(home)
    settings, loss = home.wiring.current(), home.wiring.loss()
    if settings.pin is not None:
        level = "low" if settings.unlock_level == "high" else "high"
        with GpioPins(settings).relay():
            pass
        text = f"Locked: GPIO {settings.pin} was driven {level}."
        show(as_json, {"pin": settings.pin, "level": level}, text)
        with suppress(InputError):
            home.settings()  # so that the wiring is remembered
    elif forget or not loss:
        show(as_json, {"pin": None, "level": None}, "No lock.pin is set, so there is nothing to drive.")
    if forget:
        if settings.pin is not None and not loss:
            raise InputError(f"{home.settings_path} still names the lock's pin. Take it out first")
        home.wiring.forget()
        click.echo("The wiring is forgotten. From the door's next start, the lock is simulated.", err=True)
    elif loss:
        raise CheckFailed(loss)


def _confirm_restored(home: Home) -> None:
    if home.settings().lock.pin is not None or not (restored := home.wiring.restored()):
        raise InputError(f"no restored wiring waits to be confirmed. See [lock] in {home.settings_path}")
    home.change_settings("lock", **wiring.pins_of(restored))
    home.wiring.offer(None)
