"""A stand-in for the daemon, for tests of what surrounds it, and a client that logs in as a browser does."""

import dataclasses
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np

from doorward.daemon.status import Latency, Status
from doorward.media.captured import Frame
from doorward.store import password

PASSWORD = "plum tree by the gate"
AWKWARD_NAMES = ["Zoë O'Brien", "李雷", "=1+1", "<b>", "a/b#", '"><img src=x onerror=alert(1)>']
REFUSED = {
    "face_score": 11.3,
    "face_threshold": 2.0,
    "voice_score": -4.6,
    "voice_threshold": 1.5,
    "fused_score": 6.7,
    "fused_threshold": 9.2,
    "digits": True,
    "live": True,
}


def set_password(home, phrase=PASSWORD):
    home.change_settings("console", port=0)
    with home.store() as store:
        password.change(store, phrase)


def form_fields(html, action):
    """What a browser would send from the inputs of a page's form, left as they are."""
    fields = {}
    html = re.search(rf'<form[^>]* action="{action}".*?</form>', html, re.DOTALL)[0]

    class Inputs(HTMLParser):
        def handle_starttag(self, tag, attrs):
            field = dict(attrs)
            unticked = field.get("type") in ("radio", "checkbox") and "checked" not in field
            if tag == "input" and field["name"] != "csrf" and not unticked:
                fields.setdefault(field["name"], []).append(field.get("value", ""))

    Inputs().feed(html)
    return fields


class StandInDoor:
    def __init__(self, home):
        self.home, self.settings = home, home.settings()
        self.unlocks, self.givens, self.listeners, self.looks = [], [], [], 0
        self.watched, self.sounds, self.bell_seconds_ago = {}, 0, None
        self.devices = SimpleNamespace(simulated_panel=None)
        self._status = Status(
            frame=Frame(np.tile(np.linspace(40, 200, 1280).astype(np.uint8), (960, 1)), 0.0),
            box=(400.0, 200.0, 400.0, 480.0),
            level=-25.0,
            prompt="4719",
            message=None,
            locked=True,
            door_open=False,
            observing=False,
            simulated=True,
            enrolling=False,
            health={"camera": None, "microphone": None},
            latency_ms={"decision": Latency(12.0, 34.0, 5)},
            uptime_seconds=4000.0,
        )

    def status(self):
        self.looks += 1
        watched = {part: problem() for part, problem in self.watched.items()}
        return dataclasses.replace(self._status, health=self._status.health | watched)

    def watch(self, part, problem):
        self.watched[part] = problem

    def test_sound(self):
        self.sounds += 1

    def become(self, **changes):
        self._status = dataclasses.replace(self._status, **changes)

    def subscribe(self, listener):
        self.listeners.append(listener)
        return lambda: self.listeners.remove(listener)

    def emit(self, event):
        for listener in self.listeners:
            listener(event)

    def unlock(self, by, given=None):
        self.givens.append(given)
        self.unlocks.append(by)
        self.become(locked=self._status.observing)
        return not self._status.observing


class Visitor:
    """Flask's test client, sending the token of the page that it last loaded."""

    def __init__(self, app, address="127.0.0.1"):
        self.client = app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address
        self.get = self.client.get

    @property
    def token(self):
        page = self.get("/login", follow_redirects=True).text
        return re.search(r'name="csrf" content="(.*?)"', page)[1]

    def post(self, path, **fields):
        return self.client.post(path, data={"csrf": self.token} | fields)

    def log_in(self, phrase=PASSWORD):
        return self.post("/login", password=phrase)
