"""Health: the doctor's findings with their mends, tests of the sound, the clock, and backups."""

from collections.abc import Iterable

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.errors import DoorwardError, InputError
from doorward.store import backup, backup_plan
from doorward.tools import doctor
from doorward.tools.doctor import levels
from doorward.tools.doctor.finding import Finding
from doorward.web import forms
from doorward.web.access import guard
from doorward.web.state import BY, state

SPEAK_SECONDS = 4
WORST_FIRST = ("failed", "warning", "ok")

routes = Blueprint("health", __name__)


@routes.get("/health")
def overview() -> str:
    shared = state()
    status = shared.view().status
    return render_template(
        "health.html",
        status=status,
        findings=_sorted(doctor.glance(shared.home, status)),
        clock=shared.clock,
        bundle=shared.store.bundles.active_id(),
        residents=len(shared.store.people.all()),
        last_backup=backup_plan.last_backup(shared.store),
        plan=backup_plan.read(shared.store),
        least_passphrase=backup.MIN_PASSPHRASE,
        speak_seconds=SPEAK_SECONDS,
    )


@routes.post("/health/clock")
def confirm_clock() -> ResponseReturnValue:
    def act() -> str:
        state().clock.confirm(BY)
        return "Schedules, guest passes and codes now follow this clock, until the next boot."

    return forms.submit("clock", act, overview, url_for("health.overview"))


@routes.post("/health/backup")
def download_backup() -> ResponseReturnValue:
    """A backup holds the store's key, so a session alone is not enough to get one."""
    shared, passphrase = state(), request.form.get("passphrase", "")
    try:
        if passphrase != request.form.get("again"):
            raise InputError("the two passphrases differ")
        guard().check_password()
        with shared.heavy_work():
            content = backup.as_bytes(shared.home, passphrase, BY)
    except DoorwardError as error:
        return forms.refuse("backup", error, overview)
    name = f"doorward-{shared.clock.reading():%Y-%m-%d}.backup"
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, mimetype="application/octet-stream", headers=headers)


@routes.post("/api/test/speaker")
def speaker() -> ResponseReturnValue:
    state().daemon.test_sound()
    advice = "If you heard nothing, raise the volume in alsamixer, and check device under [speaker]"
    return _report([Finding("speaker", "ok", f"the door was told to say “1 2 3”. {advice}")])


@routes.post("/api/test/microphone")
def microphone() -> ResponseReturnValue:
    heard = levels.listen(state().daemon, SPEAK_SECONDS)
    return _report([levels.microphone(heard, state().view().status["health"].get("microphone"), spoken=True)])


@routes.post("/api/test/everything")
def everything() -> ResponseReturnValue:
    with state().heavy_work():
        return _report(doctor.examine(state().home))


def _report(findings: Iterable[Finding]) -> str:
    return render_template("findings.html", findings=_sorted(findings))


def _sorted(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.state))
