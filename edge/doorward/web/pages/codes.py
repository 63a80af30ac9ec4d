"""One-time codes for guests: issuing, listing and revoking."""

from datetime import timedelta

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from doorward.access.codes import LONGEST_SPAN, UNSPENT, grouped
from doorward.access.schedule import parse_moment
from doorward.errors import DoorwardError, InputError
from doorward.web import forms
from doorward.web.schedule_form import MOMENT
from doorward.web.state import BY, state

USUAL_SPAN = timedelta(days=1)

routes = Blueprint("codes", __name__, url_prefix="/codes")


@routes.get("")
def everything() -> str:
    shared = state()
    now, codes = shared.clock.now(), shared.store.codes.all()
    return render_template(
        "codes.html",
        codes=[(code, code.state(now)) for code in codes],
        unspent=UNSPENT,
        issued=session.pop("issued", None),
        keypad=shared.keypad(),
        clock_unset=now is None,
        usual_end=(shared.clock.reading() + USUAL_SPAN).strftime(MOMENT),
        longest_days=LONGEST_SPAN.days,
    )


@routes.post("")
def issue() -> ResponseReturnValue:
    """Only the next page shows the digits, so loading it again neither shows nor issues a code."""
    shared, form = state(), request.form
    try:
        later = form.get("from") == "later"
        if not form.get("ends") or (later and not form.get("starts")):
            raise InputError("choose both a date and a time")
        starts = parse_moment(form["starts"], shared.clock.zone) if later else None
        ends = parse_moment(form["ends"], shared.clock.zone)
        code, digits = shared.store.codes.issue(form.get("guest", ""), starts, ends, shared.clock.now(), BY)
    except DoorwardError as error:
        return forms.refuse("issue", error, everything)
    session["issued"] = {"guest": code.guest, "ends": code.ends, "digits": grouped(digits)}
    return redirect(url_for("codes.everything"), 303)


@routes.post("/<int:number>/revoke")
def revoke(number: int) -> ResponseReturnValue:
    def act() -> str:
        return f"The code for {state().store.codes.revoke(number, BY).guest} no longer opens the door."

    return forms.submit("revoke", act, everything, url_for("codes.everything"))
