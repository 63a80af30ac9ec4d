"""doorward clock: the time that schedules go by."""

import click

from doorward.cli.output import json_option, show
from doorward.store.clock import SOURCES, WallClock
from doorward.store.home import Home


@click.command()
@click.argument("action", type=click.Choice(["show", "confirm"]), default="show")
@json_option
def command(action: str, as_json: bool) -> None:
    """Show the time and its source, or confirm that it is right until the next boot.

    Residents with a schedule or an expiry are kept out while nothing vouches for the time.
    """
    home = Home()
    with home.store() as store:
        clock = WallClock(store, home.settings().clock)
        if action == "confirm":
            clock.confirm()
        source, now = clock.source(), clock.reading()
    result = {"time": now.isoformat(timespec="seconds"), "source": source}
    show(as_json, result, f"{now:%A %Y-%m-%d %H:%M %Z}, {SOURCES[source]}.")
