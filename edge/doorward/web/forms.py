"""What every form does: act and go on, or come back with the cause and what was typed."""

from collections.abc import Callable

from flask import flash, g, redirect, request
from flask.typing import ResponseReturnValue

from doorward.errors import DeviceError, DoorwardError, StoreError
from doorward.web import wording
from doorward.web.state import Busy


def submit(form: str, act: Callable[[], str], page: Callable[[], str], back: str) -> ResponseReturnValue:
    """`act` gives the sentence to show at `back`. If it raises, `page` is shown with this `form` refused."""
    try:
        flash(act())
    except DoorwardError as error:
        return refuse(form, error, page)
    return redirect(back, 303)


def refuse(form: str, error: DoorwardError, page: Callable[[], str]) -> ResponseReturnValue:
    g.refusals = {form: wording.sentence(str(error))}
    return page(), status_of(error)


def status_of(error: DoorwardError) -> int:
    return 503 if isinstance(error, DeviceError | StoreError) else 409 if isinstance(error, Busy) else 400


def refusal_of(form: str) -> str | None:
    """Why this request's form was refused, if it was this one."""
    return g.get("refusals", {}).get(form)


def typed(form: str, field: str, default: str = "") -> str:
    """The value for a field to show. Templates never ask for that of a secret."""
    return request.form.get(field, "") if refusal_of(form) else default
