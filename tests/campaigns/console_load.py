"""Measure whether slow or flooding console clients delay a decision or the relock.

It starts its own daemon in a scratch home, with a staged resident at the real pace, a simulated lock and the
console on a free loopback port, over TLS. The clients talk to that console only, and stop with each visit.
"""

import itertools
import multiprocessing
import re
import ssl
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPSConnection
from typing import Any

import click

from doorward.cli.output import json_option, show

CLIENTS = {"none": 0, "slow": 100, "flood": 16}
HOLD_SECONDS = 1.0
LONGEST_LOAD_SECONDS = 90
OWNER_PAGES = ("/api/view", "/api/view", "/api/recent", "/events", "/people", "/health", "/events.csv")


@dataclass(frozen=True)
class Console:
    port: int
    certificate: str
    cookie: str = ""
    timeout: float = 5

    def connect(self, trust: ssl.SSLContext | None = None) -> "closing[HTTPSConnection]":
        trust = trust or ssl.create_default_context(cadata=self.certificate)
        return closing(HTTPSConnection("127.0.0.1", self.port, timeout=self.timeout, context=trust))

    def log_in(self, password: str) -> str:
        """Gives the session's cookie."""
        with self.connect() as connection:
            connection.request("GET", "/login")
            page = connection.getresponse()
            token = "".join(re.findall(r'name="csrf" content="(.*?)"', page.read().decode()))
            cookie = page.headers["Set-Cookie"].partition(";")[0]
            form = {
                "Cookie": cookie,
                "X-CSRF-Token": token,
                "Content-Type": "application/x-www-form-urlencoded",
            }
            connection.request("POST", "/login", f"password={password}", form)
            return connection.getresponse().headers.get("Set-Cookie", "").partition(";")[0]


def _slow(console: Console, trust: ssl.SSLContext, _number: int) -> Iterator[None]:
    """Sends a request's headers, a byte a second."""
    with console.connect(trust) as connection:
        connection.send(b"GET /login HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Slow: ")
        while True:
            yield
            time.sleep(1)
            connection.send(b"x")


def _flood(console: Console, trust: ssl.SSLContext, number: int) -> Iterator[None]:
    """Half are logged in and ask for the dearest pages. The rest try a wrong password, connecting anew."""
    if number % 2:
        console.log_in("wrong")
        yield
        return
    with console.connect(trust) as connection:
        for path in itertools.cycle(OWNER_PAGES):
            connection.request("GET", path, headers={"Cookie": console.cookie})
            response = connection.getresponse()
            if response.read() and response.status == 200:
                yield


def _clients(console: Console, load: str, served: Any) -> None:
    trust = ssl.create_default_context(cadata=console.certificate)

    def client(number: int) -> None:
        while True:
            with suppress(OSError, HTTPException):
                for _ in (_slow if load == "slow" else _flood)(console, trust, number):
                    served.value += 1
            time.sleep(0.001)

    for number in range(CLIENTS[load]):
        threading.Thread(target=client, args=(number,), daemon=True).start()
    time.sleep(LONGEST_LOAD_SECONDS)


@contextmanager
def _loaded(console: Console, load: str) -> Iterator[Any]:
    """The clients run in a process of their own, as they would on another machine."""
    context = multiprocessing.get_context("spawn")
    served = context.Value("l", 0, lock=False)
    process = context.Process(target=_clients, args=(console, load, served), daemon=True)
    process.start()
    try:
        while CLIENTS[load] and not served.value and process.is_alive():
            time.sleep(0.05)
        yield served
    finally:
        process.kill()
        process.join()


@dataclass
class Figures:
    visits: int = 0
    exchanges: int = 0
    decisions: list[float] = field(default_factory=list)
    relocks: list[float] = field(default_factory=list)

    def summary(self) -> dict[str, int | None]:
        def milliseconds(pick: Any, values: list[float]) -> int | None:
            return round(1000 * pick(values)) if values else None

        return {
            "visits": self.visits,
            "opened": len(self.decisions),
            "exchanges": self.exchanges,
            "unlock_median_ms": milliseconds(statistics.median, self.decisions),
            "unlock_worst_ms": milliseconds(max, self.decisions),
            "relock_late_worst_ms": milliseconds(max, self.relocks),
        }


def measure(folder: str, loads: tuple[str, ...], visits: int) -> dict[str, Figures]:
    # Here, so that the clients' process doesn't load the models' libraries.
    from doorward.daemon.core import Daemon
    from doorward.daemon.services import services
    from doorward.store.home import Home
    from doorward.tools.staging import cast
    from doorward.tools.staging.stage import Stage
    from doorward.web import certificate, demo

    home, stage = Home(folder), Stage()
    password = demo.prepare(home)[1]
    public, private = certificate.make(["127.0.0.1"])
    files = {"certificate": home.write_private("c.pem", public), "key": home.write_private("k.pem", private)}
    home.change_settings("console", **{key: str(path) for key, path in files.items()})
    home.change_settings("lock", hold_seconds=HOLD_SECONDS)
    resident = cast.hopper(home.bundle())
    cast.enrol(home, "Resident", resident)
    figures = {load: Figures() for load in loads}
    with Daemon(home, stage.devices) as daemon, services(daemon) as served:
        if not served.wait():
            raise click.ClickException("the console didn't start")
        owner = Console(home.settings().console.port, public.decode(), timeout=60)
        console = Console(owner.port, owner.certificate, owner.log_in(password))
        for load in loads * visits:  # in turn, so that a drift in the machine's speed hits each alike
            with _loaded(console, load) as exchanges:
                outcome = stage.visit(daemon, resident)
            figures[load].visits += 1
            figures[load].exchanges += exchanges.value
            if outcome.last_digit_to_pin is not None:
                (opened, _), (closed, _) = list(stage.devices.pins.history)[-2:]
                figures[load].decisions.append(outcome.last_digit_to_pin)
                figures[load].relocks.append(closed - opened - HOLD_SECONDS)
    return figures


@click.command(help=__doc__)
@click.option("--visits", type=click.IntRange(1, 50), default=5, show_default=True, help="For each load.")
@click.option("--load", "loads", type=click.Choice(list(CLIENTS)), multiple=True, default=list(CLIENTS))
@json_option
def main(visits: int, loads: tuple[str, ...], as_json: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="doorward-load-") as folder:
        results = {load: figures.summary() for load, figures in measure(folder, loads, visits).items()}
    lines = [f"{load:6}" + ", ".join(f"{k} {v}" for k, v in row.items()) for load, row in results.items()]
    show(as_json, results, "\n".join(lines))


if __name__ == "__main__":
    main()
