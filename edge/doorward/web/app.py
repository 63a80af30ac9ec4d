"""The Flask application: its limits, headers and error pages. The pages are in `doorward.web.pages`."""

import secrets
import tempfile
from typing import IO, Any

from flask import Flask, Request, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from doorward.errors import DoorwardError, StoreError
from doorward.store.home import Home
from doorward.web import forms, refusals, wording
from doorward.web.access import AccessGuard
from doorward.web.pages import codes, door, enrol, events, health, people, snapshots
from doorward.web.state import ConsoleState, state

FORM_BYTES = 65_536
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class _SpoolingRequest(Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        """Werkzeug's hook for uploads. They go to unnamed files in the home, since /tmp may be in memory."""
        try:
            return tempfile.TemporaryFile(dir=state().home.path)
        except OSError as error:
            raise StoreError(f"can't keep the upload in the door's state folder: {error.strerror}") from error


def create(home: Home) -> Flask:
    shared = ConsoleState(home)
    secure = bool(shared.settings.console.certificate)
    app = Flask("doorward.web")
    app.request_class = _SpoolingRequest
    app.config.update(
        SECRET_KEY=secrets.token_bytes(32),
        SESSION_COOKIE_NAME="__Host-doorward" if secure else "doorward",
        SESSION_COOKIE_SECURE=secure,
        SESSION_COOKIE_SAMESITE="Strict",
        MAX_CONTENT_LENGTH=FORM_BYTES,
    )
    app.extensions["doorward"] = shared
    app.jinja_env.globals["door_name"] = shared.settings.mqtt.name
    app.jinja_env.globals.update(typed=forms.typed, refusal_of=forms.refusal_of)
    app.jinja_env.filters.update(wording.FILTERS, explained=refusals.explain)
    app.before_request(_allow_upload)
    app.extensions["access"] = AccessGuard(app, shared.store, shared.settings.console)
    for page in (door, people, enrol, codes, events, snapshots, health):
        app.register_blueprint(page.routes)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(DoorwardError, _failed)
    app.after_request(_add_headers)
    return app


def _allow_upload() -> None:
    """This only lifts the limit. Nothing is read until the login has been checked."""
    if request.endpoint == "enrol.upload":
        request.max_content_length = enrol.UPLOAD_BYTES


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _refused(error: HTTPException) -> ResponseReturnValue:
    too_large = isinstance(error, RequestEntityTooLarge) and request.endpoint == "enrol.upload"
    message = enrol.TOO_LARGE if too_large else wording.sentence(str(error.description))
    return _problem({"error": message}, error.code or 500)


def _failed(error: DoorwardError) -> ResponseReturnValue:
    return _problem(wording.failure(error), forms.status_of(error))


def _problem(failure: dict[str, str], status: int) -> ResponseReturnValue:
    if request.path.startswith("/api/"):
        return failure, status
    return render_template("problem.html", problem=failure["error"]), status
