"""doorward restore."""

from pathlib import Path

import click

from doorward.cli.backup import passphrase_from, passphrase_option
from doorward.cli.output import json_option, show
from doorward.store import wiring
from doorward.store.backup import restore
from doorward.store.home import Home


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
    """Restore a backup, and keep this device's wiring. Stop the door first."""
    home = Home()
    passphrase = passphrase_from(passphrase_file, twice=False)
    aside = restore(home, file, passphrase, set_aside=set_aside, key_file=key_file)
    with home.store() as store:
        count, faults = len(store.people.all()), store.people.faults()
    lock, restored = home.settings().lock, home.wiring.restored()
    lines = [
        f"Restored {home.path}. Residents: {count}.",
        "Anyone removed or suspended since the backup is back: see doorward people list.",
        "So is any PIN or card that was changed or taken away since.",
        "One-time codes from before the restore no longer open the door.",
        *(f"Fault: {fault}." for fault in faults),
    ]
    if lock.pin is not None:
        lines.append(f"This device's wiring was kept: {wiring.describe(lock)}.")
    elif restored:
        lines += [
            f"The lock is simulated. The backup's wiring was: {wiring.describe(restored)}.",
            "If this device is wired just so: doorward lock --confirm-restored",
            f"If not, set [lock] in {home.settings_path}. The wrong unlock_level holds the door open.",
        ]
    if aside:
        lines.append(f"What was here before is in {aside}. Delete it when you no longer need it.")
    result = {
        "residents": count,
        "set_aside": aside and str(aside),
        "wiring": wiring.pins_of(lock),
        "unconfirmed_wiring": restored and wiring.pins_of(restored),
    }
    show(as_json, result, "\n".join(lines))
