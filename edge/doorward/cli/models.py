"""doorward models: the active bundle."""

from pathlib import Path

import click

from doorward.cli import comparison
from doorward.cli.output import json_option, show
from doorward.errors import BundleError, CheckFailed
from doorward.models.bundle import Bundle
from doorward.store.bundles import key_of
from doorward.store.home import Home


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Show, test, install or roll back the model bundle. A running door follows at once."""
    if context.invoked_subcommand is None:
        _report(as_json)


@command.command()
@click.argument("folder", type=Path, required=False)
@json_option
def install(folder: Path | None, as_json: bool) -> None:
    """Switch to the bundle in FOLDER, or to the one that this release ships.

    Checks its hashes, self-tests it and embeds every resident again first. Shows how `doorward convert`
    found it against its base.
    """
    from doorward.tools import updates

    home, bundle = Home(), Bundle.open(folder)
    with home.store() as store:
        first = not store.bundles.slots()
    if first:
        home.bundle()  # so that there is something to roll back to
    _report(as_json, embedded=updates.install(home, bundle, _progress))


@command.command()
@json_option
def follow(as_json: bool) -> None:
    """Move from an earlier release's bundle to this one's. The installer and the running door do this.

    A bundle that you installed, or rolled back to, is left alone.
    """
    from doorward.tools import updates

    _report(as_json, embedded=updates.follow(Home(), _progress))


@command.command()
@click.option("--with-release", is_flag=True, help="For rollback.sh: let the next update move it on again.")
@json_option
def rollback(with_release: bool, as_json: bool) -> None:
    """Switch to the bundle that was active before. Updates then leave it alone."""
    from doorward.tools import updates

    _report(as_json, embedded=updates.roll_back(Home(), _progress, with_release=with_release))


@command.command()
@json_option
def mend(as_json: bool) -> None:
    """Make damaged templates again from the residents' stored samples."""
    from doorward.tools import updates

    _report(as_json, embedded=updates.mend(Home(), _progress))


@command.command("test")
@click.option("--or-shipped", is_flag=True, help="If it fails, test the one that `follow` would move to.")
@json_option
def run_self_test(or_shipped: bool, as_json: bool) -> None:
    """Self-test the active bundle, and say if a resident has no sound template for it.

    This never migrates the store, so the installer can try a release while an earlier one runs the door.
    """
    from doorward.tools.selftest import self_test

    with Home().store(trial=True) as store:
        slots = store.bundles.slots()
        try:
            self_test(bundle := store.bundles.open(slots[0]) if slots else Bundle.open())
        except (BundleError, CheckFailed) as error:
            if not (or_shipped and store.bundles.behind(bundle := Bundle.open())):
                raise
            _warn(str(error))
            self_test(bundle)
        _warn(store.people.gallery(slots[0].id if slots else bundle.id).fault)
    show(as_json, {"bundle": bundle.id, "passed": True}, f"Bundle {bundle.id} passed its self-test.")


def _warn(fault: str | None) -> None:
    if fault:
        click.echo(f"Fault: {fault}", err=True)


def _progress(name: str) -> None:
    click.echo(f"Embedding {name}", err=True)


def _report(as_json: bool, embedded: int | None = None) -> None:
    home, shipped = Home(), Bundle.open()
    bundle = home.bundle()
    with home.store() as store:
        follows = store.bundles.follows_releases()
        previous = next((slot.id for slot in store.bundles.slots()[1:]), None)
        _warn(store.people.gallery(bundle.id).fault)
    size = sum(map(len, bundle.files.values()))
    is_shipped = key_of(bundle) == key_of(shipped)
    result = {
        "active": bundle.id,
        "previous": previous,
        "shipped": shipped.id,
        "is_shipped": is_shipped,
        "follows_releases": follows,
        "bytes": size,
        "models": bundle.manifest["models"],
    }
    lines = [f"Active bundle: {bundle.id}, {size / 1e6:.1f} MB ({', '.join(bundle.models)})"]
    if embedded is not None:
        result["embedded"] = embedded
        lines.append(f"Residents embedded again: {embedded}")
        result["comparisons"] = compared = comparison.comparisons_in(bundle)
        lines += [comparison.describe(trait, found) for trait, found in compared.items()]
    if previous:
        lines.append(f"Before it: {previous} (doorward models rollback)")
    if not is_shipped and follows:
        lines.append(f"The door moves to {shipped.id} when it starts, or now with: doorward models follow")
    elif not is_shipped:
        lines.append(f"This release ships another: {shipped.id} (doorward models install)")
    show(as_json, result, "\n".join(lines))
