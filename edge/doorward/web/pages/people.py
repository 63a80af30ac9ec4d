"""Residents and guests: their visits, when they may enter, their PIN and card, renaming and removal."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from doorward.access.credentials import PIN_DIGITS, Credential, CredentialKind
from doorward.access.person import Person, Rules
from doorward.access.prompt_budget import longest_wait_seconds
from doorward.access.schedule import refusal
from doorward.door.wording import words
from doorward.errors import DoorwardError
from doorward.store.people import StaleRules
from doorward.web import forms, history, schedule_form, wording
from doorward.web.pages.snapshots import notes_on
from doorward.web.state import BY, state

STALE = "This person's access was changed after you opened the page:"
PIN_SET = "The PIN is set. They face the camera and type it, then #. It can't be shown again."
CARD_SET = "The card is set. They face the camera and hold it to the reader."
DECISIONS = 60
"""So many grants, and so many refusals, are read to find the last visits."""

routes = Blueprint("people", __name__, url_prefix="/people")


class Change(NamedTuple):
    label: str
    before: str
    now: str


@routes.get("")
def everyone() -> ResponseReturnValue:
    now = state().clock.now()
    people = [(person, words(refusal(person, now))) for person in state().store.people.all()]
    keyless = [p.id for p, _ in people if not p.voices and not state().store.credentials.kinds(p.name)]
    return render_template("people.html", people=people, keyless=keyless, delayed=longest_wait_seconds)


@routes.get("/<int:number>")
def one(number: int) -> str:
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
        return _page(person, typed, seen, wording.problem(error)), forms.status_of(error)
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


@routes.post("/<int:number>/rename")
def rename(number: int) -> ResponseReturnValue:
    def act(name: str) -> str:
        return f"Renamed to {state().store.people.rename(name, request.form.get('name', ''), BY).name}."

    return _submit(number, "rename", act)


@routes.post("/<int:number>/<any(pin, card):kind>")
def set_credential(number: int, kind: str) -> ResponseReturnValue:
    def act(name: str) -> str:
        credential = (Credential.pin if kind == "pin" else Credential.card)(request.form.get(kind, ""))
        state().store.credentials.set(name, credential, BY)
        return PIN_SET if kind == "pin" else CARD_SET

    return _submit(number, kind, act)


@routes.post("/<int:number>/card/read")
def read_card(number: int) -> ResponseReturnValue:
    def act(name: str) -> str:
        state().daemon.read_card(name, BY)
        return CARD_SET

    return _submit(number, "card", act)


@routes.post("/<int:number>/<any(pin, card):kind>/remove")
def remove_credential(number: int, kind: str) -> ResponseReturnValue:
    def act(name: str) -> str:
        state().store.credentials.remove(name, CredentialKind(kind), BY)
        return f"Their {CredentialKind(kind).label} no longer works."

    return _submit(number, kind, act)


@routes.post("/<int:number>/forget")
def forget(number: int) -> ResponseReturnValue:
    state().visits.forget(state().person(number).name, BY)
    flash("All that the door had learned from their visits is undone.")
    return _back(number)


@routes.post("/<int:number>/remove")
def remove(number: int) -> ResponseReturnValue:
    state().store.people.remove(state().person(number).name, BY)
    flash("Removed. Their pictures, recordings and name are erased.")
    return redirect(url_for("people.everyone"), 303)


def _submit(number: int, form: str, act: Callable[[str], str]) -> ResponseReturnValue:
    """`act` is given the person's name."""
    name = state().person(number).name
    return forms.submit(form, lambda: act(name), lambda: one(number), url_for("people.one", number=number))


def _visits(person: Person) -> list[history.Visit]:
    """What the owner has said was someone else is left out."""
    log = state().store.log
    decisions = [e for kind in ("granted", "denied") for e in log.query(kind, person.name, limit=DECISIONS)]
    disowned = {event for event, note in notes_on(decisions).items() if note.disowned}
    return history.last_visits(event for event in decisions if event.id not in disowned)


def _page(
    person: Person, draft: schedule_form.Draft, seen: Rules, problem: str = "", changes: Sequence[Change] = ()
) -> str:
    shared, visits = state(), _visits(person)
    return render_template(
        "person.html",
        person=person,
        visits=visits,
        mismatched=history.mismatched_often(visits, person.enrolled),
        learned=len(shared.visits.learned(person.name)),
        credentials=shared.store.credentials.kinds(person.name),
        pin_digits=PIN_DIGITS,
        keypad=shared.keypad(),
        barred=words(refusal(person, state().clock.now())),
        delayed=longest_wait_seconds(person) > 0,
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
