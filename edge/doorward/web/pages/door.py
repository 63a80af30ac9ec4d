"""The live view, unlocking, and health."""

import base64
import math

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.web.state import BY, state

RECENT = 4
NOTABLE = ("granted", "denied", "stranger", "forced_open", "held_open")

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
    return render_template("recent.html", events=sorted(events, key=lambda event: -event.id)[:RECENT])


@routes.post("/api/unlock")
def unlock() -> ResponseReturnValue:
    stamp = request.form.get("stamp", math.nan, type=float)
    if not math.isfinite(stamp):
        abort(400, "The door stayed locked: the order doesn't say when it was given. Load the page again.")
    if not state().daemon.unlock(f"{BY} at {request.remote_addr}", given=stamp):
        abort(409, "The door stayed locked: it is only observing, or stopping, or its lock has a fault.")
    return {}


@routes.get("/health")
def health() -> ResponseReturnValue:
    shared = state()
    return render_template(
        "health.html",
        status=shared.view().status,
        clock=shared.clock,
        bundle=shared.store.bundles.active_id(),
        residents=len(shared.store.people.all()),
    )


@routes.post("/health/clock")
def confirm_clock() -> ResponseReturnValue:
    state().clock.confirm(BY)
    flash("Schedules and guest passes now follow this clock, until the next boot.")
    return redirect(url_for("door.health"), 303)
