"""Residents and guests: when they may enter, suspension and removal."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.door.backoff import FREE_PROMPTS
from doorward.door.schedule import refusal
from doorward.errors import InputError
from doorward.web import rules, wording
from doorward.web.state import BY, state

routes = Blueprint("people", __name__, url_prefix="/people")


@routes.get("")
def everyone() -> ResponseReturnValue:
    now = state().clock.now()
    people = [(person, refusal(person, now)) for person in state().store.people.all()]
    return render_template("people.html", people=people, free_prompts=FREE_PROMPTS)


@routes.get("/<int:number>")
def one(number: int) -> ResponseReturnValue:
    person = state().person(number)
    return render_template(
        "person.html",
        person=person,
        refusal=refusal(person, state().clock.now()),
        rows=rules.rows(person.schedule),
        until=_until(person.expires),
        delayed=person.prompts >= FREE_PROMPTS,
    )


@routes.post("/<int:number>/access")
def access(number: int) -> ResponseReturnValue:
    shared = state()
    try:
        schedule, expires = rules.schedule(request.form), rules.expiry(request.form, shared.clock.zone)
    except InputError as error:
        flash(f"Nothing was changed. {wording.sentence(str(error))}", "bad")
        return _back(number)
    with shared.store.database.writing():
        person = shared.person(number)
        if schedule != person.schedule:
            shared.store.people.set_schedule(person.name, schedule, BY)
        if _until(expires.timestamp() if expires else None) != _until(person.expires):
            shared.store.people.set_expiry(person.name, expires, BY)
    flash("Saved. It applies at once.")
    return _back(number)


@routes.post("/<int:number>/<any(suspend, resume, clear):action>")
def change(number: int, action: str) -> ResponseReturnValue:
    people = state().store.people
    do, done = {
        "suspend": (people.suspend, "Suspended. The door stays locked for them."),
        "resume": (people.resume, "No longer suspended."),
        "clear": (people.clear_prompts, "The delay is cleared."),
    }[action]
    do(state().person(number).name, BY)
    flash(done)
    return _back(number)


@routes.post("/<int:number>/remove")
def remove(number: int) -> ResponseReturnValue:
    state().store.people.remove(state().person(number).name, BY)
    flash("Removed. Their pictures, recordings and name are erased.")
    return redirect(url_for("people.everyone"), 303)


def _until(seconds: float | None) -> str:
    return "" if seconds is None else wording.local(seconds, rules.MOMENT)


def _back(number: int) -> ResponseReturnValue:
    return redirect(url_for("people.one", number=number), 303)
