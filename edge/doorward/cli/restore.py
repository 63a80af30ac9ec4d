"""doorward restore."""

from pathlib import Path

import click

from doorward.cli import json_option, show
from doorward.cli.backup import passphrase_from, passphrase_option
from doorward.home import Home
from doorward.store.backup import restore


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@passphrase_option
@click.option(
    "--set-aside", is_flag=True, help="Move a store that has residents, or is damaged, to a subfolder."
)
@click.option("--key-file", type=Path, help="Keep the key here, not where the backup's settings say.")
@json_option
def command(
    file: Path, passphrase_file: Path | None, set_aside: bool, key_file: Path | None, as_json: bool
) -> None:
    """Restore a backup. Stop the door first."""
    home = Home()
    passphrase = passphrase_from(passphrase_file, twice=False)
    aside = restore(home, file, passphrase, set_aside=set_aside, key_file=key_file)
    with home.store() as store:
        count = len(store.people.all())
    lines = [
        f"Restored {home.path}. Residents: {count}.",
        "Anyone removed or suspended since the backup is back: see doorward people list.",
        f"Before starting the door, check that [lock] in {home.settings_path} matches this wiring.",
    ]
    if aside:
        lines.append(f"What was here before is in {aside}. Delete it when you no longer need it.")
    show(as_json, {"residents": count, "set_aside": aside and str(aside)}, "\n".join(lines))
