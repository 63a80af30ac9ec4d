"""The daemon as a process, on the shipped models, a live stream and real PyAudio capture."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest

from doorward.devices.speaker import CLIPS
from doorward.media.photo import read_image
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice, mouth_opening
from support import pins
from support.door import eventually
from support.media_servers import Mjpeg, Pulse

EMPTY = np.full((480, 640), 90, np.uint8)


class Door:
    """An active-low relay on GPIO 17 and an exit button on GPIO 27."""

    def __init__(self, folder):
        self.folder, self.home, self.events = folder, Home(), []
        self.home.change_settings("lock", pin=17, unlock_level="low", exit_pin=27, hold_seconds=1)
        self.command = [sys.executable, pins.__file__, str(folder)]

    def call(self, *arguments):
        return subprocess.run([*self.command, *arguments], capture_output=True, text=True)

    @contextmanager
    def running(self, *arguments):
        with subprocess.Popen(
            [*self.command, "run", "--json", *arguments], stdout=subprocess.PIPE
        ) as process:
            reader = threading.Thread(target=lambda: self.events.extend(map(json.loads, process.stdout)))
            reader.start()
            try:
                eventually(lambda: self.of("started") or process.poll() is not None)
                assert process.poll() is None
                yield process
            finally:
                process.terminate()
                reader.join()

    def of(self, *kinds):
        return [event for event in self.events if event["kind"] in kinds]

    def history(self):
        """Every level that the pin has had."""
        written = (self.folder / "GPIO17").read_text()
        return [
            "locked" if now == "1" else "open"
            for now, last in zip(written, " " + written, strict=False)
            if now != last
        ]

    def press_exit(self):
        moves = len(self.history())
        (self.folder / "GPIO27.low").touch()
        eventually(lambda: len(self.history()) > moves)
        (self.folder / "GPIO27.low").unlink()


class Porch:
    """Puts an actor before the stream, and their voice into the sound server."""

    def __init__(self, pulse):
        self.pulse, self.actor, self.speech = pulse, None, (0.0, np.zeros(0))

    def picture(self):
        actor, now, (began, samples) = self.actor, time.monotonic(), self.speech
        return actor.frame(now, mouth_opening(samples, now - began)) if actor else EMPTY

    def visit(self, door, actor, prompts):
        """Gives the event that ended the visit."""
        self.actor, first = actor, len(door.events)

        def since(*kinds):
            return [event for event in door.events[first:] if event["kind"] in kinds]

        for _ in range(prompts):
            event = eventually(lambda: since("prompt", "stranger"))[0]
            first = door.events.index(event) + 1
            if event["kind"] == "stranger":
                break
            eventually(lambda: self.pulse.list("sink-inputs"))  # the door speaks
            eventually(lambda: not self.pulse.list("sink-inputs"))
            time.sleep(0.4)
            self.speech = time.monotonic() + 0.05, actor.reply(event["details"]["digits"])
            self.pulse.play(self.speech[1])
            event = eventually(lambda: since("granted", "denied", "prompt"))[0]
            if event["kind"] == "granted":
                break
        self.actor = None
        time.sleep(1.5)
        return event


@pytest.fixture
def door(tmp_path):
    return Door(tmp_path)


@pytest.fixture
def porch(tmp_path_factory, monkeypatch):
    with Pulse(tmp_path_factory.mktemp("pa"), monkeypatch) as pulse:
        porch = Porch(pulse)
        with Mjpeg(porch.picture) as porch.stream:
            yield porch


def real_people(request, bundle):
    samples = request.getfixturevalue("samples")
    faces, voices = (sorted((samples / kind).iterdir()) for kind in ("faces", "digits"))
    for face, voice in zip(faces[:3], voices, strict=False):
        enrolled, at_the_door = map(read_image, sorted(face.iterdir()))
        yield cast.actor(bundle, at_the_door, DigitVoice.read(voice), [enrolled])


def demo_people(_, bundle):
    return cast.hopper(bundle), cast.astronaut(bundle)


@pytest.mark.parametrize("people", [real_people, demo_people])
def test_the_pin_opens_once_for_the_resident_and_never_for_a_stranger(door, porch, bundle, people, request):
    resident, stranger, *housemates = people(request, bundle)
    with door.running("--camera", porch.stream.url) as process:
        for number, person in enumerate([resident, *housemates]):  # beside the running daemon
            cast.enrol(door.home, f"Resident {number}", person)
        assert porch.visit(door, stranger, 1)["kind"] != "granted"
        assert porch.visit(door, replace(resident, voice=stranger.voice), 1)["kind"] != "granted"
        assert door.history() == ["locked"]
        time.sleep(3)  # so that the next is a visit of its own
        grant = porch.visit(door, resident, 3)
        assert (grant["kind"], grant["person"]) == ("granted", "Resident 0"), door.events
        eventually(lambda: door.of("locked"))
    assert (process.returncode, door.history()) == (0, ["locked", "open", "locked"])


def test_with_the_door_open_a_frozen_stream_and_a_dead_sound_server_end_locked(door, porch):
    def lost(part):
        faults = [event for event in door.of("fault") if event["details"]["part"] == part]
        return any("muted" not in fault["reason"] for fault in faults)

    with door.running("--camera", porch.stream.url):
        eventually(lambda: porch.pulse.list("source-outputs"))
        for part, fail in (
            ("camera", lambda: setattr(porch.stream, "frozen", True)),
            ("microphone", porch.pulse.__exit__),
        ):
            door.press_exit()
            fail()
            eventually(lambda part=part: lost(part))
            eventually(lambda: door.history()[-1] == "locked")
        door.press_exit()  # with both sensors lost
        eventually(lambda: door.history() == ["locked", *3 * ["open", "locked"]])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_with_the_door_open_a_signal_and_the_units_stop_command_end_locked(door, tmp_path, ending):
    door.home.change_settings("lock", hold_seconds=60)
    with (
        Mjpeg(lambda: EMPTY) as stream,
        door.running("--camera", stream.url, "--microphone", "no such thing") as process,
    ):
        door.press_exit()
        process.send_signal(ending)
        process.wait()
    assert door.history()[-1] == ("open" if ending == signal.SIGKILL else "locked")
    assert door.call("lock").returncode == 0
    assert door.history() == ["locked", "open", "locked"]


def test_systemd_is_told_and_a_second_daemon_is_refused_while_the_cli_works(door, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, Mjpeg(lambda: EMPTY) as stream:
        systemd.bind("notify")
        systemd.settimeout(60)
        sources = "--camera", stream.url, "--microphone", "no such thing"
        with door.running(*sources):
            eventually(lambda: systemd.recv(99) == b"READY=1")
            assert systemd.recv(99) == b"WATCHDOG=1"
            second = door.call("run", *sources)
            assert (second.returncode, "already running" in second.stderr) == (2, True)
            assert "started" in door.call("log").stdout


def test_files_play_to_their_end_on_a_simulated_lock(door, bundle, tmp_path):
    resident = cast.hopper(bundle)
    cast.enrol(door.home, "Zoë", resident)
    cv2.imwrite(photo := str(tmp_path / "photo.png"), resident.frame())
    result = door.call("run", "--camera", photo, "--microphone", str(CLIPS / "sorry.wav"))
    assert result.returncode == 0
    for text in ("simulated lock", "prompt      Say: ", "denied      Zoë", "stopped"):
        assert text in result.stdout
    assert not (tmp_path / "GPIO17").exists()
