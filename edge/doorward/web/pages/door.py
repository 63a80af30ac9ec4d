"""The live view, unlocking, and the demo's keypad."""

import base64
import math

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from doorward.web.pages.snapshots import notes_on
from doorward.web.state import BY, state

RECENT = 4
NOTABLE = ("granted", "denied", "stranger", "unjudged", "bell", "forced_open", "held_open")

routes = Blueprint("door", __name__)


@routes.get("/")
def live() -> ResponseReturnValue:
    return render_template("door.html", nobody=not state().store.people.all())


@routes.get("/api/view")
def view() -> ResponseReturnValue:
    seen = state().view()
    return seen.status | {"jpeg": seen.jpeg and base64.b64encode(seen.jpeg).decode()}


@routes.get("/api/recent")
def recent() -> ResponseReturnValue:
    events = [event for kind in NOTABLE for event in state().store.log.query(kind, limit=RECENT)]
    events = sorted(events, key=lambda event: -event.id)[:RECENT]
    return render_template("recent.html", events=events, notes=notes_on(events))


@routes.post("/api/unlock")
def unlock() -> ResponseReturnValue:
    stamp = request.form.get("stamp", math.nan, type=float)
    if not math.isfinite(stamp):
        abort(400, "The door stayed locked: the order doesn't say when it was given. Load the page again.")
    if not state().daemon.unlock(f"{BY} at {request.remote_addr}", given=stamp):
        abort(409, "The door stayed locked: it is only observing, or stopping, or its lock has a fault.")
    return {}


@routes.post("/api/simulate/<any(keys, card, bell):part>")
def simulate(part: str) -> ResponseReturnValue:
    """Works the demo's keypad, reader and bell. A real door refuses."""
    door, value = state().daemon, request.form.get("value", "")
    if part == "keys":
        door.press(value)
    elif part == "card":
        door.show_card(value)
    else:
        door.ring()
    return {}
