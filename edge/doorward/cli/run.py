"""`doorward run`: the daemon."""

import dataclasses
import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from doorward.cli.output import show
from doorward.daemon import systemd
from doorward.daemon.core import Daemon
from doorward.daemon.services import services
from doorward.devices.assembly import Devices
from doorward.devices.playback import Playback
from doorward.door.events import Event, EventKind
from doorward.store.home import Home

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
QUIET_KINDS = (EventKind.STARTED, EventKind.STOPPED, EventKind.FAULT, EventKind.RECOVERED)


def describe(event: Event) -> str:
    return f"{event.kind.replace('_', ' '):<11} {f'{event.person}: ' if event.person else ''}{event.reason}"


@contextmanager
def stop_signals() -> Iterator[Callable[[], bool]]:
    """Gives a way to ask whether a signal has told the process to end."""
    caught: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: caught.append(number)) for number in STOP_SIGNALS
    }
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command("run")
@click.option("--camera", metavar="SRC", help="An index, /dev/video*, picamera, a URL, a video or a photo.")
@click.option("--microphone", metavar="SRC", help="Part of a device's name, a recording or a URL.")
@click.option("--observe", is_flag=True, help="Decide and log, but don't open. The exit button still works.")
@click.option("--quiet", is_flag=True, help="Print only starts, stops and faults: no names and no prompts.")
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
def command(camera: str | None, microphone: str | None, observe: bool, quiet: bool, as_json: bool) -> None:
    """Run the door, until it is stopped.

    Files play once, at their real pace, and then the command ends. With a file, the lock is simulated
    and the broker is told nothing.
    """
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    home = Home()
    devices = Devices.of(home.settings(), camera, microphone)
    daemon = Daemon(home, devices, observe)

    def print_event(event: Event) -> None:
        if not quiet or event.kind in QUIET_KINDS:
            if quiet:  # a journal would keep the name after its owner's removal
                event = dataclasses.replace(event, person=None)
            clock = time.strftime("%H:%M:%S", time.localtime(event.time))
            show(as_json, event.as_dict(), f"{clock}  {describe(event)}")

    daemon.subscribe(print_event)
    live = not any(isinstance(feed, Playback) for feed in devices.feeds)
    mqtt = daemon.settings.mqtt
    daemon.smart_lock = live and mqtt.smart_lock and bool(mqtt.host)
    with stop_signals() as stopped, daemon, services(daemon, broker=live):
        try:
            systemd.notify("READY=1")
            while not (stopped() or devices.ended):
                time.sleep(0.2)
        finally:
            daemon.stop()
            systemd.notify("STOPPING=1")
