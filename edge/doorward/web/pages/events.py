"""The audit log: browsing and export."""

import io
from datetime import date, datetime

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from doorward.access.schedule import parse_moment
from doorward.errors import InputError
from doorward.store import export
from doorward.store.core import Store
from doorward.store.log import LogEntry
from doorward.web import wording
from doorward.web.pages.snapshots import notes_on
from doorward.web.state import state

PAGE = 40
FILTERS = ("kind", "person", "since", "until")

routes = Blueprint("events", __name__)


@routes.get("/events")
def browse() -> ResponseReturnValue:
    store, problem = state().store, None
    try:
        events = _query(store, request.args.get("before", type=int), PAGE + 1)
    except InputError as error:
        events, problem = [], wording.sentence(str(error))
    page = render_template(
        "events.html",
        events=events[:PAGE],
        notes=notes_on(events[:PAGE]),
        more=len(events) > PAGE,
        kinds=sorted(store.log.kinds(), key=wording.title),
        people=store.people.all(),
        chosen={key: request.args[key] for key in FILTERS if request.args.get(key)},
        problem=problem,
    )
    return page, 400 if problem else 200


@routes.get("/events.<any(csv, json):form>")
def download(form: str) -> ResponseReturnValue:
    text = io.StringIO(newline="")
    with state().home.store() as store:  # its own connection, so that the other pages don't wait
        write = export.write_csv if form == "csv" else export.write_json
        write(text, _query(store, None, None), state().clock.zone)
    return Response(
        text.getvalue().encode("utf-8-sig" if form == "csv" else "utf-8"),  # the mark is for Excel
        mimetype="text/csv" if form == "csv" else "application/json",
        headers={"Content-Disposition": f"attachment; filename=doorward-events.{form}"},
    )


def _query(store: Store, before: int | None, limit: int | None) -> list[LogEntry]:
    number = request.args.get("person", type=int)
    person = None if number is None else state().person(number).name
    since, until = _midnight("since", end_of_day=False), _midnight("until", end_of_day=True)
    if since and until and since >= until:
        raise InputError("the first day is after the last one")
    return store.log.query(request.args.get("kind"), person, since, until, before, limit)


def _midnight(field: str, end_of_day: bool) -> datetime | None:
    """Days are those of the door's time zone."""
    if not (text := request.args.get(field)):
        return None
    try:
        return parse_moment(date.fromisoformat(text).isoformat(), state().clock.zone, end_of_day=end_of_day)
    except (ValueError, InputError):
        raise InputError(
            f"{text!r} is not a day that the log can hold. Choose one from the calendar"
        ) from None
