"""cheroot, set up so that clients can't take much: threads, headers, waiting and memory are all bounded."""

import logging
import socket
import ssl

from cheroot import server, wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

from doorward.daemon import console_address
from doorward.errors import InputError
from doorward.store.home import Home
from doorward.web.app import create

THREADS = 32
WAITING_CONNECTIONS = 128
IDLE_SECONDS = 10
LONGEST_HEADERS = 32_768

log = logging.getLogger(__name__)


class _LateHandshake(BuiltinSSLAdapter):
    """cheroot shakes hands in its one accepting thread, where a silent client would hold up all the rest."""

    def wrap(self, sock: socket.socket) -> tuple[ssl.SSLSocket, dict[str, str]]:
        wrapped = self.context.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        return wrapped, {"wsgi.url_scheme": "https", "HTTPS": "on"}


class _Request(server.HTTPRequest):
    def send_headers(self) -> None:
        # To keep the connection, cheroot would read all of a refused upload into memory.
        body = getattr(self, "rfile", None)
        if self.chunked_read or (isinstance(body, server.KnownLengthRFile) and body.remaining):
            self.close_connection = True
        super().send_headers()


class _Connection(server.HTTPConnection):
    RequestHandlerClass = _Request
    _greeted = False

    def communicate(self) -> bool:
        if isinstance(self.socket, ssl.SSLSocket) and not self._greeted:
            try:
                self.socket.do_handshake()
            except OSError:
                return False
            self._greeted = True
        return super().communicate()


class _Server(wsgi.Server):
    ConnectionClass = _Connection
    max_request_header_size = LONGEST_HEADERS

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """A client must not be able to fill the journal with broken connections."""
        log.log(level if level >= logging.ERROR else logging.DEBUG, msg, exc_info=traceback)


def listen(home: Home) -> tuple[wsgi.Server, str]:
    """A bound server, ready to `serve`, and its address."""
    settings = home.settings().console
    console_address.check(home, settings)
    http = _Server(
        (settings.host, settings.port),
        create(home),
        numthreads=THREADS,
        server_name="doorward",
        request_queue_size=WAITING_CONNECTIONS,
        accepted_queue_size=WAITING_CONNECTIONS,
        timeout=IDLE_SECONDS,
    )
    if settings.certificate:
        http.ssl_adapter = _LateHandshake(
            str(home.path / settings.certificate), str(home.path / settings.key)
        )
    try:
        http.prepare()
    except OSError as error:
        raise InputError(
            f"can't listen on {settings.host}:{settings.port}. Check console.host and console.port: {error}"
        ) from error
    return http, console_address.url(settings, int(http.bind_addr[1]))
