"""doorward backup."""

from pathlib import Path

import click

from doorward.cli.output import json_option, show
from doorward.media.tables import read_text
from doorward.store.backup import back_up
from doorward.store.home import Home

passphrase_option = click.option(
    "--passphrase-file", type=Path, help="Take the passphrase from this file's first line, and don't ask."
)


def passphrase_from(file: Path | None, *, twice: bool) -> str:
    if file:
        return read_text(file).removeprefix("\ufeff").partition("\n")[0].removesuffix("\r")
    return click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)


@click.command()
@click.argument("file", type=Path)
@passphrase_option
@json_option
def command(file: Path, passphrase_file: Path | None, as_json: bool) -> None:
    """Write residents, log, models, key and settings to a new FILE, under a passphrase."""
    count = back_up(Home(), file, passphrase_from(passphrase_file, twice=True))
    with Home().store() as store:
        for fault in store.people.faults():
            click.echo(f"Fault, in the backup too: {fault}", err=True)
    show(as_json, {"file": str(file), "residents": count}, f"Wrote {file}. Residents in it: {count}.")
