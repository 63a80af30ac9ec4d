"""One visit with its picture, the owner's word on who it was, and the switches for pictures."""

from collections.abc import Iterable

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.errors import InputError
from doorward.store.log import LogEntry
from doorward.store.visits import VisitNote
from doorward.web import forms, wording
from doorward.web.state import BY, state

SWITCHED = {
    ("enabled", True): "the door now keeps a picture of each refusal, stranger and bell",
    ("enabled", False): "the door keeps no pictures now, and those that it had are erased",
    ("home_assistant", True): "pictures are now sent to Home Assistant",
    ("home_assistant", False): "pictures are no longer sent to Home Assistant",
}

routes = Blueprint("snapshots", __name__, url_prefix="/events")


def notes_on(events: Iterable[LogEntry]) -> dict[int, VisitNote]:
    try:
        return state().visits.notes([event.id for event in events])
    except InputError:  # the settings have a mistake, which Health reports. The log must still be readable
        return {}


@routes.get("/<int:number>")
def visit(number: int) -> str:
    event = _event(number)
    note = notes_on([event]).get(number, VisitNote())
    people = state().store.people.all()
    taken_for = next((p for p in people if p.name == (note.learned or note.named or event.person)), None)
    return render_template("visit.html", event=event, note=note, people=people, taken_for=taken_for)


@routes.get("/<int:number>.jpg")
def picture(number: int) -> ResponseReturnValue:
    if not (jpeg := state().visits.picture(_event(number).id)):
        abort(404, "This event has no picture, or it has been erased.")
    return Response(jpeg, mimetype="image/jpeg")


@routes.post("/<int:number>/<any(confirm, disown):verdict>")
def name(number: int, verdict: str) -> ResponseReturnValue:
    shared, event = state(), _event(number)

    def act() -> str:
        if verdict == "disown":
            return shared.visits.disown(event.id, BY)
        if (chosen := request.form.get("person", type=int)) is None:
            raise InputError("choose who it was")
        return shared.visits.confirm(event.id, shared.person(chosen).name, BY)

    return forms.submit("verdict", act, lambda: visit(number), url_for("snapshots.visit", number=number))


@routes.get("/pictures")
def switches() -> str:
    settings = state().home.settings()
    return render_template("snapshots.html", snapshots=settings.snapshots, broker=settings.mqtt.host)


@routes.post("/pictures/<any(enabled, home_assistant):switch>/<any(on, off):position>")
def flip(switch: str, position: str) -> ResponseReturnValue:
    shared, on = state(), position == "on"

    def act() -> str:
        # Turning pictures on again must not start sending them, unasked.
        values = {switch: on} if on else {"home_assistant": False, switch: False}
        shared.home.change_settings("snapshots", **values)
        shared.visits.prune()
        shared.store.log.append("settings", None, done := SWITCHED[switch, on], {"by": BY})
        return wording.sentence(done)

    return forms.submit("switches", act, switches, url_for("snapshots.switches"))


def _event(number: int) -> LogEntry:
    found = state().store.log.query(before=number + 1, limit=1)
    if not found or found[0].id != number:
        abort(404, "This event is not in the log.")
    return found[0]
