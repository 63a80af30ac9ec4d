"""doorward backup."""

from pathlib import Path

import click

from doorward.access.person import iso
from doorward.cli.output import json_option, show
from doorward.errors import InputError
from doorward.media.tables import read_text
from doorward.store import backup_plan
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
@click.argument("file", type=Path, required=False)
@click.option("--into", metavar="FOLDER", type=Path, help="Write a backup there now, and then on a timer.")
@click.option("--keep", type=int, help=f"With --into: how many to keep. [default: {backup_plan.KEEP}]")
@click.option("--hours", type=float, help=f"With --into: how often. [default: {backup_plan.EVERY_HOURS}]")
@click.option("--now", is_flag=True, help="Write the timer's next backup at once.")
@click.option("--stop", is_flag=True, help="Stop the timer, and forget its passphrase.")
@click.option("--status", is_flag=True, help="Show the timer, and when the last backup was written.")
@passphrase_option
@json_option
def command(
    file: Path | None,
    into: Path | None,
    keep: int | None,
    hours: float | None,
    now: bool,
    stop: bool,
    status: bool,
    passphrase_file: Path | None,
    as_json: bool,
) -> None:
    """Write residents, log, models, key and settings to a new FILE, under a passphrase."""
    if sum(map(bool, (file, into, now, stop, status))) != 1:
        raise click.UsageError("give a FILE, or one of --into, --now, --stop and --status")
    if not into and (keep, hours) != (None, None):
        raise click.UsageError("--keep and --hours go with --into")
    home = Home()
    if file:
        count = back_up(home, file, passphrase_from(passphrase_file, twice=True))
        _warn_of_faults(home)
        show(as_json, {"file": str(file), "residents": count}, f"Wrote {file}. Residents in it: {count}.")
        return
    if into:
        keep = backup_plan.KEEP if keep is None else keep
        hours = backup_plan.EVERY_HOURS if hours is None else hours
        file = backup_plan.start(home, into, passphrase_from(passphrase_file, twice=True), keep, hours)
    elif now:
        with home.store() as store:
            plan = backup_plan.read(store)
        if not plan:
            raise InputError("no timer is set. Set one with: doorward backup --into FOLDER")
        file = backup_plan.write(home, plan)
    elif stop:
        with home.store() as store:
            backup_plan.stop(store)
    _report_plan(home, file, as_json)


def _warn_of_faults(home: Home) -> None:
    with home.store() as store:
        for fault in store.people.faults():
            click.echo(f"Fault, in the backup too: {fault}", err=True)


def _report_plan(home: Home, written: Path | None, as_json: bool) -> None:
    with home.store() as store:
        plan, seconds = backup_plan.read(store), backup_plan.last_backup(store)
    last = None if seconds is None else iso(seconds, home.settings().clock.zone)
    if written:
        _warn_of_faults(home)
    lines = [f"Wrote {written}." if written else f"Last backup: {last or 'none in the log'}."]
    if plan:
        lines.append(
            f"The running door writes one to {plan.folder} every {plan.every_hours:g} h, "
            f"and keeps the last {plan.keep}."
        )
    else:
        lines.append("No timer is set. Set one with: doorward backup --into FOLDER")
    timer = plan and {"folder": plan.folder, "keep": plan.keep, "hours": plan.every_hours}
    show(as_json, {"file": written and str(written), "last": last, "timer": timer}, "\n".join(lines))
