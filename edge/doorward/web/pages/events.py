"""The audit log: browsing and export."""

import io

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from doorward.store import export
from doorward.store.core import Store
from doorward.store.log import LogEntry
from doorward.web.state import state

PAGE = 40

routes = Blueprint("events", __name__)


@routes.get("/events")
def browse() -> ResponseReturnValue:
    store = state().store
    events = _query(store, request.args.get("before", type=int), PAGE + 1)
    return render_template(
        "events.html",
        events=events[:PAGE],
        more=len(events) > PAGE,
        kinds=store.log.kinds(),
        people=store.people.all(),
        chosen={key: request.args[key] for key in ("kind", "person") if request.args.get(key)},
    )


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
    return store.log.query(request.args.get("kind"), person, before=before, limit=limit)
