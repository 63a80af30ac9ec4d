"""Residents and guests: when they may enter, suspension and removal."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.access.person import Person, Rules
from doorward.access.prompt_budget import FREE_PROMPTS
from doorward.access.schedule import refusal
from doorward.door.wording import words
from doorward.errors import DoorwardError, InputError
from doorward.store.people import StaleRules
from doorward.web import schedule_form, wording
from doorward.web.state import BY, state

STALE = "This person's access was changed after you opened the page:"

routes = Blueprint("people", __name__, url_prefix="/people")


class Change(NamedTuple):
    label: str
    before: str
    now: str


@routes.get("")
def everyone() -> ResponseReturnValue:
    now = state().clock.now()
    people = [(person, words(refusal(person, now))) for person in state().store.people.all()]
    return render_template("people.html", people=people, free_prompts=FREE_PROMPTS)


@routes.get("/<int:number>")
def one(number: int) -> ResponseReturnValue:
    person = state().person(number)
    return _page(person, schedule_form.Draft.of(person.rules, state().clock.zone), person.rules)


@routes.post("/<int:number>/access")
def access(number: int) -> ResponseReturnValue:
    """A refused save shows the form again, with what was typed."""
    shared, form = state(), request.form
    person, zone = shared.person(number), shared.clock.zone
    seen, typed = schedule_form.seen(form), schedule_form.Draft.typed(form)
    try:
        shared.store.people.set_rules(person.name, seen, schedule_form.wanted(form, zone), by=BY, zone=zone)
    except StaleRules as stale:
        draft = typed.rebased(schedule_form.Draft.of(seen, zone), schedule_form.Draft.of(stale.current, zone))
        return _page(person, draft, stale.current, STALE, _changes(seen, stale.current)), 409
    except DoorwardError as error:
        return _page(person, typed, seen, wording.problem(error)), 400 if isinstance(
            error, InputError
        ) else 503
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


def _page(
    person: Person, draft: schedule_form.Draft, seen: Rules, problem: str = "", changes: Sequence[Change] = ()
) -> str:
    return render_template(
        "person.html",
        person=person,
        refusal=words(refusal(person, state().clock.now())),
        delayed=person.prompts >= FREE_PROMPTS,
        draft=draft,
        seen=msgspec.json.encode(seen).decode(),
        problem=problem,
        changes=changes,
    )


def _changes(seen: Rules, current: Rules) -> list[Change]:
    changes = []
    if seen.schedule != current.schedule:
        before, now = (each.schedule.title() if each.schedule else "any time" for each in (seen, current))
        changes.append(Change("Hours", before, now))
    if seen.expires != current.expires:
        before, now = (
            "never" if each.expires is None else wording.local(each.expires) for each in (seen, current)
        )
        changes.append(Change("Access ends", before, now))
    return changes


def _back(number: int) -> ResponseReturnValue:
    return redirect(url_for("people.one", number=number), 303)
