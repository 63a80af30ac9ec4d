"""Time the commands, the Python API and the console, at a household's size and at ten times it.

The usual size: 10 residents, 5,000 events, 5 photos and 5 recordings to enrol, and 200 rows to evaluate.
Prints the median of each, in milliseconds.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import click
import cv2

from doorward import Gallery
from doorward.daemon.core import Daemon
from doorward.daemon.services import services
from doorward.models.bundle import Bundle
from doorward.store.records import Enrolment
from doorward.tools.bench import timing
from doorward.tools.bench.scene import NAME, PROMPT, Scene, staged, write_wav
from doorward.tools.staging.stage import Stage
from doorward.web import demo

RESIDENTS, EVENTS, SAMPLES, ROWS = 10, 5_000, 5, 200
PAGES = ("/", "/api/view", "/api/recent", "/people", "/events", f"/events?person={NAME}", "/events.csv")

Calls = dict[str, Callable[[], object]]


def fill(scene: Scene, size: float) -> None:
    people = scene.gallery(max(2, round(RESIDENTS * size)))
    with scene.home.store() as store, store.database.writing():
        portraits, clips = store.people.samples(NAME)
        for other in people[1:]:
            store.people.add(
                other.name, Enrolment(scene.bundle.id, other.faces, other.voices, portraits, clips)
            )
        details = {
            "face_score": 12.5,
            "voice_score": 7.25,
            "fused_score": 19.75,
            "digits": True,
            "live": True,
        }
        for number in range(round(EVENTS * size)):
            kind = ("granted", "unlocked", "locked", "denied")[number % 4]
            store.log.append(kind, people[number % len(people)].name, "staged for timing", details)


def write_media(scene: Scene, folder: Path, size: float) -> None:
    for number in range(max(1, round(SAMPLES * size))):
        cv2.imwrite(str(folder / f"{number}.jpg"), scene.actor.frame(number))
        write_wav(folder / f"{number}.wav", scene.speech)
    (trials := folder.with_name("trials")).mkdir()
    rows = ["role,person,face,voice"]
    for number in range(max(8, round(ROWS * size))):  # a file each, so that no cache helps
        shutil.copy(folder / "0.jpg", trials / f"{number}.jpg")
        shutil.copy(folder / "0.wav", trials / f"{number}.wav")
        rows.append(f"{'probe' if number % 4 else 'enroll'},p{number // 4},{number}.jpg,{number}.wav")
    (trials / "list.csv").write_text("\n".join(rows))


def commands(scene: Scene, folder: Path) -> Calls:
    def run(*arguments: str | Path, expected: int = 0) -> None:
        environment = os.environ | {"DOORWARD_HOME": str(scene.home.path)}
        done = subprocess.run(
            [sys.executable, "-m", "doorward", *arguments], env=environment, capture_output=True
        )
        if done.returncode != expected:
            raise click.ClickException(f"doorward {arguments[0]}: {done.stderr.decode()}")

    photo, voice = folder / "0.jpg", folder / "0.wav"
    return {
        "--help": partial(run, "--help"),
        "enroll": partial(run, "enroll", NAME, "--replace", "--face", folder, "--voice", folder),
        "check": partial(run, "check", "--face", photo, "--voice", voice, expected=1),
        "evaluate": partial(run, "evaluate", folder.with_name("trials") / "list.csv"),
        "people list": partial(run, "people", "list"),
        "log": partial(run, "log"),
        "log --person --kind": partial(run, "log", "--person", NAME, "--kind", "denied"),
        "log --csv": partial(run, "log", "--csv"),
        "log verify": partial(run, "log", "verify"),
    }


def api(gallery: Gallery, folder: Path) -> Calls:
    return {
        "Gallery.enrol": partial(gallery.enrol, NAME, folder, folder, replace=True),
        "Gallery.check": partial(gallery.check, folder / "0.jpg", folder / "0.wav", digits=PROMPT),
    }


@contextmanager
def console(scene: Scene) -> Iterator[Calls]:
    """The real console, over HTTP, beside the real daemon."""
    url, password = demo.prepare(scene.home)
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )

    def fetch(path: str, form: bytes | None = None) -> str:
        with browser.open(url.rstrip("/") + path, form) as response:
            if path != "/login" and response.url.endswith("/login"):
                raise click.ClickException("the console refused the login")
            return response.read().decode()

    with Daemon(scene.home, Stage().devices) as daemon, services(daemon) as process:
        process.wait()
        [token] = re.findall(r'name="csrf" value="([^"]+)"', fetch("/login"))
        fetch("/login", urlencode({"csrf": token, "password": password}).encode())
        yield {f"GET {page}": partial(fetch, page) for page in PAGES}


def medians(calls: Calls, runs: int) -> dict[str, float]:
    return {
        name: round(1000 * median(timing.timed(call) for _ in range(runs)), 1) for name, call in calls.items()
    }


def measure(size: float, runs: int) -> dict[str, float]:
    with timing.threads(1), staged(Bundle.open()) as scene:
        (folder := scene.frame_file.with_name("media")).mkdir()
        fill(scene, size)
        write_media(scene, folder, size)
        found = medians(commands(scene, folder), runs)
        with Gallery(scene.home.path) as gallery:
            found |= medians(api(gallery, folder), runs)
        with console(scene) as pages:
            return found | medians(pages, runs)


@click.command(help=__doc__)
@click.option("--size", "sizes", type=click.FloatRange(0), multiple=True, default=(1, 10), show_default=True)
@click.option("--runs", default=3, type=click.IntRange(1), show_default=True)
def main(sizes: tuple[float, ...], runs: int) -> None:
    click.echo(json.dumps({f"{size:g}x": measure(size, runs) for size in sizes}, indent=1))


if __name__ == "__main__":
    main()
