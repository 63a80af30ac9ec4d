"""`doorward lock`: what systemd runs after the daemon, however that ended."""

import click

from doorward.cli import json_option, show
from doorward.devices.pins import GpioPins
from doorward.home import Home
from doorward.settings import read_lock


@click.command("lock")
@json_option
def command(as_json: bool) -> None:
    """Drive the lock's pin to its locked level.

    A killed process leaves the pin as it was. This reads only the pin and its polarity from the settings,
    and needs neither the store nor the models.
    """
    settings = read_lock(Home().settings_path)
    if settings.pin is None:
        show(as_json, {"pin": None, "level": None}, "No lock.pin is set, so there is nothing to drive.")
        return
    level = "low" if settings.unlock_level == "high" else "high"
    with GpioPins(settings).relay():
        pass
    show(as_json, {"pin": settings.pin, "level": level}, f"Locked: GPIO {settings.pin} was driven {level}.")
