"""The `doorward` command. Each subcommand is loaded only when it is called.

It is `command` in the module of its name. The workstation's commands come through entry points instead, so
that this package imports nothing from training.
"""

import importlib
import os
import sys
from typing import Any

import click

from doorward.errors import CheckFailed, DoorwardError, InputError

COMMANDS = {
    "demo": "Run the real daemon on staged visitors, with a simulated lock.",
    "enroll": "Add a resident, from files or guided at the door.",
    "check": "Make one decision from files. Never moves the lock.",
    "run": "Run the door.",
    "people": "List, suspend, schedule and remove residents.",
    "codes": "Issue, list and revoke one-time codes for guests.",
    "unlock": "Have the running door release its lock.",
    "log": "Show, export and verify the audit log.",
    "console": "Set up the web console's password and TLS.",
    "doctor": "Check the installation and say how to mend it.",
    "lock": "Drive the lock's pin to its locked level.",
    "clock": "Vouch for the time, so that schedules apply.",
    "backup": "Write residents, log and settings to a file, under a passphrase.",
    "restore": "Restore a backup into a new home.",
    "models": "Show, install or roll back the model bundle.",
    "evaluate": "Measure error rates on a trial list.",
    "bench": "Measure latency, memory and CPU on this device.",
    "train": "Train a model.",
    "convert": "Quantize trained models into an int8 bundle.",
    "study": "Reproduce the papers' systems and tables.",
}
WORKSTATION = ("train", "convert", "study")


def _entry_point(name: str) -> click.Command:
    from importlib.metadata import entry_points

    for point in entry_points(group="doorward.commands", name=name):
        return point.load()
    raise InputError(f"doorward {name} is not installed. In a clone, run: pip install '.[train]'")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in WORKSTATION:
            return _entry_point(cmd_name)
        # The door's matrices are small: more threads only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        return importlib.import_module(f"doorward.cli.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DoorwardError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(1 if isinstance(error, CheckFailed) else 2)
        except ModuleNotFoundError as error:
            if ctx.invoked_subcommand not in WORKSTATION:
                raise
            click.echo(f"Error: {error.name} is missing. In a clone, run: pip install '.[train]'", err=True)
            sys.exit(2)


@click.group(cls=_Commands)
@click.version_option(package_name="doorward")
def main() -> None:
    """An offline door lock that opens for a known face with that person's live voice.

    DOORWARD_HOME names the state folder. Exit codes: 0 done or granted, 1 denied or a check failed,
    2 bad input.
    """
