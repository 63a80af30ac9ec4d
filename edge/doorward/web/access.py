"""Who may ask: the Host check, the login and CSRF tokens. Every route but those in PUBLIC needs a login."""

import hmac
import logging
import math
import secrets
import threading
import time
from urllib.parse import urlsplit

from flask import Flask, abort, current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from doorward.daemon import console_address
from doorward.errors import InputError, StoreError
from doorward.settings import ConsoleSettings
from doorward.store import password
from doorward.store.core import Store
from doorward.web.throttle import LoginThrottle

PUBLIC = ("login", "static")
SESSION_SECONDS = 12 * 3600
AUDIT_GAP_SECONDS = 3600
"""Between audit events for wrong passwords, so that guessing can't push history out of a bounded log."""

log = logging.getLogger(__name__)


def csrf_token() -> str:
    if "csrf" not in session:
        session["csrf"] = secrets.token_urlsafe(32)
    return session["csrf"]


class WrongPassword(InputError):
    """`wait` is the number of seconds until another try is allowed."""

    def __init__(self, message: str, wait: int = 0) -> None:
        super().__init__(message)
        self.wait = wait


class AccessGuard:
    def __init__(self, app: Flask, store: Store, settings: ConsoleSettings) -> None:
        self._store, self._settings = store, settings
        self._throttle = LoginThrottle()
        self._hashing = threading.Lock()  # each hash takes 32 MB
        self._sessions: dict[str, tuple[float, bytes]] = {}
        self._next_audit = 0.0
        app.before_request(self._admit)
        app.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        app.add_url_rule("/logout", "logout", self._logout, methods=["POST"])
        app.jinja_env.globals["csrf_token"] = csrf_token

    def check_password(self) -> bytes:
        """Raises unless the request's form holds the console's password. Gives the hash that it matched."""
        address = request.remote_addr or ""
        if wait := math.ceil(self._throttle.spend(address)):
            raise WrongPassword(f"Too many tries. Wait {math.ceil(wait / 60)} min.", wait)
        if (hashed := password.stored(self._store)) is None:
            raise WrongPassword("No password is set yet.")
        typed = request.form.get("password", "")  # outside the lock: the body may come slowly
        with self._hashing:
            if not password.matches(hashed, typed):
                if (now := time.monotonic()) >= self._next_audit:
                    self._next_audit = now + AUDIT_GAP_SECONDS
                    self._audit("login_refused", "a wrong console password was tried", address)
                raise WrongPassword("That is not the password.")
        self._throttle.forgive(address)
        return hashed

    def _admit(self) -> ResponseReturnValue | None:
        self._check_host()
        if request.endpoint not in PUBLIC and not self._logged_in():
            if request.path.startswith("/api/"):
                abort(401, "Log in again.")
            return redirect(url_for("login"), 303)
        if request.method not in ("GET", "HEAD"):
            self._check_origin()
        return None

    def _check_host(self) -> None:
        try:
            name = urlsplit(f"//{request.host}").hostname if "Host" in request.headers else None
        except ValueError:
            name = None
        if not name or not console_address.answers_to(self._settings, name):
            abort(400, "The console doesn't answer to this name. If it is yours, add it to console.names.")

    def _check_origin(self) -> None:
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
            abort(403, "This request came from another site.")
        token = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
        if not hmac.compare_digest(token.encode(), csrf_token().encode()):
            abort(403, "This page has expired. Load it again.")

    def _logged_in(self) -> bool:
        ends, hashed = self._sessions.get(session.get("id", ""), (-math.inf, b""))
        return time.monotonic() < ends and hashed == password.stored(self._store)

    def _login(self) -> ResponseReturnValue:
        if request.method != "POST":
            return redirect("/") if self._logged_in() else render_template("login.html")
        try:
            hashed = self.check_password()
        except WrongPassword as error:
            wait = {"Retry-After": str(error.wait)} if error.wait else {}
            return render_template("login.html", problem=str(error)), 429 if wait else 401, wait
        with self._hashing:
            now = time.monotonic()
            session.clear()
            session["id"] = secrets.token_urlsafe(32)
            self._sessions = {key: entry for key, entry in self._sessions.copy().items() if now < entry[0]}
            self._sessions[session["id"]] = (now + SESSION_SECONDS, hashed)
        self._audit("login", "logged in to the console", request.remote_addr or "")
        return redirect("/", 303)

    def _logout(self) -> ResponseReturnValue:
        with self._hashing:
            self._sessions.pop(session["id"], None)
        session.clear()
        flash("You are logged out.")
        return redirect(url_for("login"), 303)

    def _audit(self, kind: str, reason: str, address: str) -> None:
        try:
            self._store.log.append(kind, None, reason, {"from": address})
        except StoreError as error:  # with a full disk, the owner still has to get in to see that
            log.warning("%s from %s, not audited: %s", reason, address, error)


def guard() -> AccessGuard:
    return current_app.extensions["access"]
