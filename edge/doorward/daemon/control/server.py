"""The daemon's side of the control socket. Only the home's owner can connect."""

import dataclasses
import selectors
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import cv2
import msgspec

from doorward.daemon.console_process import ConsoleProcess
from doorward.daemon.control import protocol
from doorward.door.events import Event
from doorward.enrolment.guide.messages import Progress
from doorward.errors import CheckFailed, DeviceError, DoorwardError, InputError

if TYPE_CHECKING:
    from doorward.daemon.core import Daemon

LONGEST_REQUEST = 65_536
PICTURE_WIDTH = 640
SUBSCRIBER_SECONDS = 1.0
"""A subscriber whose socket stays full for this long is cut off."""


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    door: "Daemon"
    console: ConsoleProcess


class _Handler(socketserver.StreamRequestHandler):
    server: _Server
    timeout = 10

    def handle(self) -> None:
        with suppress(OSError):  # the caller has gone
            try:
                request = msgspec.json.decode(self.rfile.readline(LONGEST_REQUEST), type=protocol.Request)
                if isinstance(request, protocol.Subscribe):
                    self._send_events()
                    return
                reply = self._answer(request)
            except msgspec.DecodeError as error:
                reply = protocol.Failed(
                    "InputError", f"the daemon doesn't know this request ({error}). Restart it"
                )
            except CheckFailed as error:
                reply = protocol.Failed(CheckFailed.__name__, str(error))
            except DoorwardError as error:
                reply = protocol.Failed(type(error).__name__, str(error))
            self.wfile.write(reply.line())

    def _answer(self, request: protocol.Question) -> protocol.Reply:
        door = self.server.door
        match request:
            case protocol.Look():
                return self._view(request.picture)
            case protocol.Unlock():
                return protocol.Done(door.unlock(request.by, request.given))
            case protocol.RestartConsole():
                return protocol.ConsoleAt(self.server.console.restart())
            case protocol.TestSound():
                door.test_sound()
                return protocol.Done()
            case protocol.ReadCard():
                return protocol.Card(door.read_card().digits)
            case protocol.Simulate():
                return self._simulate(request)
            case protocol.Enrol():
                from doorward.enrolment.guide.session import run_guided_enrolment

                return protocol.Enrolled(
                    run_guided_enrolment(door.home, request.application, door.lend, self._guide)
                )

    def _send_events(self) -> None:
        """Returns once the subscriber has gone."""
        sending = threading.Lock()

        def send(event: Event) -> None:
            try:
                with sending:
                    self.connection.sendall(protocol.Happened.of(event).line())
            except OSError:  # it must not go on as if it had missed nothing
                with suppress(OSError):
                    self.connection.shutdown(socket.SHUT_RDWR)

        self.connection.settimeout(SUBSCRIBER_SECONDS)
        with ExitStack() as stack, selectors.PollSelector() as selector:
            with sending:
                stack.callback(self.server.door.subscribe(send))
                self.wfile.write(protocol.Done().line())
            selector.register(self.connection, selectors.EVENT_READ)
            selector.select()

    def _simulate(self, request: protocol.Simulate) -> protocol.Done:
        if not (panel := self.server.door.devices.simulated_panel):
            raise InputError("only the demo has a simulated keypad")
        panel.press(request.keys)
        if request.card is not None:
            panel.show_card(request.card)
        if request.bell:
            panel.ring()
        return protocol.Done()

    def _guide(self, progress: Progress) -> None:
        with selectors.PollSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            if selector.select(0):
                raise CheckFailed("the enrolment was cancelled. Nothing was stored")
        self.wfile.write(protocol.Guiding(progress).line())

    def _view(self, picture: bool) -> protocol.View:
        status = self.server.door.status()
        fields = {field.name: getattr(status, field.name) for field in dataclasses.fields(status)}
        frame, jpeg = fields.pop("frame"), None
        fields["box"] = None if status.box is None else [float(side) for side in status.box]
        fields["frame_width"] = None if frame is None else frame.grey.shape[1]
        fields["console_url"] = self.server.console.url
        fields["stamp"] = time.monotonic()
        if picture and frame is not None:
            scale = min(1, PICTURE_WIDTH / frame.grey.shape[1])
            small = cv2.resize(frame.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
        return protocol.View(fields, jpeg)


@contextmanager
def listening(daemon: "Daemon", console: ConsoleProcess) -> Iterator[None]:
    """The caller holds the daemon lock, so a socket that is already there is a dead daemon's."""
    path = daemon.home.path / protocol.SOCKET
    with _Server("", _Handler, bind_and_activate=False) as server:
        server.door, server.console = daemon, console
        try:
            path.unlink(missing_ok=True)
            with protocol.address(daemon.home) as address:
                server.socket.bind(address)
            path.chmod(0o600)  # before it listens
            server.server_activate()
        except OSError as error:
            raise DeviceError(
                f"can't create {path}, which the console and guided enrolment need: {error.strerror}"
            ) from error
        threading.Thread(target=server.serve_forever, args=(0.25,), name="control", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
            with suppress(OSError):  # the card may have turned read-only
                path.unlink()
