"""`doorward demo`: the real daemon and the shipped models, with staged visitors."""

import itertools
import signal
import tempfile
from contextlib import suppress
from dataclasses import replace

import click

from doorward.access.credentials import Credential, random_pin
from doorward.cli.output import json_option, show
from doorward.cli.run import describe
from doorward.daemon.core import Daemon
from doorward.devices.panel import SimulatedPanel
from doorward.door.events import Event, EventKind
from doorward.errors import CheckFailed
from doorward.store.clock import WallClock
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import Actor
from doorward.tools.staging.stage import Outcome, Stage

RESIDENT = "Resident"
CARD = "123,45678"
STAGED = """\
Real: the daemon, the int8 models and every check. The digits are drawn at random.
Staged: the camera shows public-domain portraits with a mouth that is made to move, the voices are
synthetic, and the lock is simulated. The resident is enrolled from the same portrait, mirrored, and
from other clips of the same voice: this shows the flow, not the accuracy. Your own home is untouched."""

Scene = tuple[str, Actor, bool]


def _scenes(home: Home) -> list[Scene]:
    bundle = home.bundle()
    resident, stranger = cast.hopper(bundle), cast.astronaut(bundle)
    cast.enrol(home, RESIDENT, resident)
    return [
        ("The resident", resident, True),
        ("A stranger", stranger, False),
        ("The resident's face, with another voice", replace(resident, voice=stranger.voice), False),
        # The door never asks for a digit twice in a row, so this can't be right by luck.
        ("The resident's face, with a recording of other digits", replace(resident, recording="5588"), False),
        (
            "A still photo of the resident, with the right voice",
            replace(resident, poses=resident.poses[:1]),
            False,
        ),
    ]


def _narrate(event: Event) -> None:
    if event.kind not in (EventKind.STARTED, EventKind.STOPPED):
        click.echo(f"  {describe(event)}")


def _visit(stage: Stage, daemon: Daemon, actor: Actor, welcome: bool) -> Outcome:
    """The prompt budget is cleared first, as an owner can: each impostor is to fail on their own account."""
    with daemon.home.store() as store:
        if (resident := store.people.find(RESIDENT)) and resident.recent_prompts:
            store.people.clear_prompts(RESIDENT, by="demo")
    return stage.visit(daemon, actor, 3 if welcome else 2)


def _play(stage: Stage, daemon: Daemon, scene: Scene, quiet: bool) -> Outcome:
    title, actor, welcome = scene
    if not quiet:
        click.secho(f"\n{title}", bold=True)
    outcome = _visit(stage, daemon, actor, welcome)
    if not quiet:
        result = "the door opened" if outcome.opened else "the door stayed locked"
        right = outcome.opened == welcome
        click.secho(
            f"  => {result}, {'as it should' if right else 'WHICH IS WRONG'}", fg="green" if right else "red"
        )
    return outcome


def _once(home: Home, as_json: bool) -> None:
    scenes, stage = _scenes(home), Stage(lockstep=True)
    with Daemon(home, stage.devices) as daemon:
        if not as_json:
            daemon.subscribe(_narrate)
        outcomes = [_play(stage, daemon, scene, as_json) for scene in scenes]
    visits = [
        {"visitor": title, "expected": welcome, "opened": outcome.opened, "reason": outcome.reason}
        for (title, _, welcome), outcome in zip(scenes, outcomes, strict=True)
    ]
    right = sum(visit["opened"] == visit["expected"] for visit in visits)
    result = {"staged": STAGED, "visits": visits, "ok": right == len(visits)}
    show(as_json, result, f"\n{right} of {len(visits)} visits ended as they should.")
    if not result["ok"]:
        raise CheckFailed("a staged visit had the wrong outcome")


def _keypad(home: Home) -> SimulatedPanel:
    """Gives the resident a PIN and a card. The clock is confirmed, so that a guest's code can be issued."""
    pin = random_pin()
    with home.store() as store:
        for credential in (pin, Credential.card(CARD)):
            store.credentials.set(RESIDENT, credential, by="demo")
        WallClock(store, home.settings().clock).confirm(by="demo")
    hint = f"The resident's PIN is {pin.digits}, and their card is {CARD}. They step up when either is used."
    return SimulatedPanel(hint=hint)


def _with_console(home: Home, port: int, as_json: bool) -> None:
    from doorward.daemon.services import services
    from doorward.web.demo import prepare

    url, password = prepare(home, port)
    scenes, stage = _scenes(home), Stage()
    silent, newcomer = replace(scenes[0][1], voice=None), scenes[1][1]
    keypad = _keypad(home)
    devices = replace(stage.devices, panel=[keypad])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Daemon(home, devices) as daemon, services(daemon) as console:
        console.wait()
        text = f"\nConsole: {url}\nPassword: {password}\n{keypad.hint}"
        text += "\nThe visits repeat until you press Ctrl-C."
        show(as_json, {"staged": STAGED, "url": url, "password": password, "keypad": keypad.hint}, text)
        if not as_json:
            daemon.subscribe(_narrate)
        stage.stand_in = lambda: newcomer if daemon.enrolling else silent if daemon.checking else None
        for title, actor, welcome in itertools.cycle(scenes):
            if not as_json:
                click.secho(f"\n{title}", bold=True)
            # No outcome is called wrong here: the page can suspend the resident, or enrol the stranger.
            _visit(stage, daemon, actor, welcome)


@click.command("demo")
@click.option("--web", is_flag=True, help="Repeat the visits at their real pace, and show the console.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The console's port. Default: a free one."
)
@json_option
def command(web: bool, port: int, as_json: bool) -> None:
    """Run the real daemon on staged visitors, with a simulated lock. Needs no hardware and no download."""
    if not as_json:
        click.echo(STAGED if web else f"{STAGED}\nTime runs faster than real.")
    with tempfile.TemporaryDirectory(prefix="doorward-demo-") as folder:
        if web:
            _with_console(Home(folder), port, as_json)
        else:
            _once(Home(folder), as_json)
