"""The toy door with a simulated keypad, and visitors who say nothing."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from doorward.access.credentials import Credential
from doorward.devices.panel import SimulatedPanel
from doorward.store.clock import WallClock
from doorward.tools.staging.stage import Stage
from support import door as toy

PIN, OTHER_PIN, CARD = "471902", "830265", "123,45678"


def household():
    """Anna has a PIN and a card, Ben has another PIN, and the clock is known."""
    home = toy.household()
    with home.store() as store:
        store.credentials.set("Anna", Credential.pin(PIN))
        store.credentials.set("Anna", Credential.card(CARD))
        store.credentials.set("Ben", Credential.pin(OTHER_PIN))
        WallClock(store, home.settings().clock).confirm()
    return home


def issue(home, guest="Cleaner"):
    now = datetime.now(UTC)
    with home.store() as store:
        return store.codes.issue(guest, None, now + timedelta(hours=1), now)[1]


def photo(who, **options):
    actor = toy.actor(who, **options)
    return replace(actor, poses=actor.poses[:1], voice=None)


def silent(who, **options):
    """The toy liveness model takes any change at the middle of a face for a blink."""
    actor = toy.actor(who, **options)
    return replace(actor, voice=None, blinking=actor.poses[1])


@contextmanager
def running(home, stage=None, **options):
    stage = stage or Stage(lockstep=True, fps=10)
    panel = SimulatedPanel(stage.clock)
    stage.devices = replace(stage.devices, panel=[panel])
    with toy.running(home, stage, **options) as door:

        def decisions():
            return [event for event in door.of("granted", "denied") if event.details.plain().get("method")]

        def enter(entry, visitor=None):
            """Types a PIN or code, or shows a card, and gives the decision. Then the visitor leaves."""
            before = len(decisions())
            if visitor:
                stage.enter(visitor)
            panel.show_card(entry) if "," in entry else panel.press(f"{entry}#")
            assert stage.wait(15, lambda: len(decisions()) > before)
            stage.leave()
            stage.wait(1)
            return decisions()[-1]

        door.panel, door.enter, door.decisions = panel, enter, decisions
        stage.wait(0.5)
        yield door
