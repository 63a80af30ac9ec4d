"""The guide in a terminal."""

from datetime import datetime
from typing import Any

import click
import msgspec

from doorward.daemon.control.client import ControlClient
from doorward.enrolment import enrolling
from doorward.enrolment.guide import session
from doorward.enrolment.guide.messages import CONSENT, EnrolmentRequest, Mode, Progress
from doorward.errors import CheckFailed, InputError
from doorward.store.home import Home


class _Printer:
    """One line for each thing that is new."""

    def __init__(self) -> None:
        self._step = ""
        self._advised: set[str] = set()

    def __call__(self, progress: Progress) -> None:
        step = progress.instruction + (f":  {' '.join(progress.digits)}" if progress.digits else "")
        if progress.advice and progress.advice not in self._advised:
            self._advised.add(progress.advice)
            click.secho(f"       {progress.advice}", fg="yellow", err=True)
        if step != self._step:
            self._step, self._advised = step, {progress.advice or ""}
            click.secho(f"{progress.fraction:4.0%}   {step}", bold=bool(progress.digits), err=True)


def enrol(
    home: Home,
    name: str,
    *,
    replace: bool = False,
    add: bool = False,
    consent: bool = False,
    schedule: str | None = None,
    expires: datetime | None = None,
    different_from: tuple[str, ...] = (),
    no_voice: bool = False,
    camera: str | None = None,
    microphone: str | None = None,
) -> dict[str, Any]:
    """Guide `name` through enrolment: in the daemon if one holds the devices, else here."""
    name = enrolling.check_name(home, name, replace=replace, add=add, different_from=different_from)
    mode: Mode = "replace" if replace else "add" if add else "new"
    application = EnrolmentRequest(name, "terminal", mode, schedule, expires, different_from, no_voice)
    in_daemon = home.daemon_running()
    if in_daemon and (camera or microphone):
        raise InputError("the running daemon lends its own devices: leave out --camera and --microphone")
    if not consent:
        _ask_consent(name)
    if in_daemon:
        result = ControlClient(home).enrol(application).follow(_Printer())
    else:
        from doorward.devices.assembly import open_sensors

        settings = home.settings()
        result = session.run_guided_enrolment(
            home, application, lambda: open_sensors(settings, camera, microphone), _Printer()
        )
    return msgspec.structs.asdict(result)


def _ask_consent(name: str) -> None:
    click.echo(f'For {name} to read:\n\n  "{CONSENT}"\n', err=True)
    try:
        agreed = click.confirm(f"Does {name} agree?", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise CheckFailed("enrolment needs the person's consent. Nothing was recorded")
