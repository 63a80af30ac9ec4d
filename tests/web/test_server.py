"""The console as the daemon runs it: a process of its own, on a real port."""

import json
import os
import socket
import ssl
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import psutil
import pytest
from click.testing import CliRunner

from doorward.cli import main
from doorward.daemon.services import services
from doorward.store import password
from doorward.store.home import Home
from doorward.web import demo
from support.console import PASSWORD, StandInDoor, set_password
from support.door import eventually


def console(*arguments, typed=None):
    return CliRunner().invoke(main, ["console", *arguments], input=typed)


def child():
    [process] = [p for p in psutil.Process().children() if p.is_running() and "doorward.web" in p.cmdline()]
    return process


def login_page(connection):
    with closing(connection):
        connection.request("GET", "/login")
        response = connection.getresponse()
        assert response.status == 200 and b"Password" in response.read()
        return response.headers


def test_password_then_tls_take_effect_in_a_running_daemon():
    home = Home()
    home.change_settings("console", port=0)
    with home.daemon_lock(), services(StandInDoor(home)) as served:
        assert served.wait() is None and "off until it has a password" in console().output
        assert console("password", typed="short\n").exit_code == 2

        url = urlsplit(json.loads(console("password", "--json", typed=f"{PASSWORD}\n").stdout)["url"])
        assert (url.scheme, url.hostname) == ("http", "127.0.0.1")
        login_page(HTTPConnection(url.netloc))
        assert child().nice() == min(19, os.nice(0) + 10)

        result = json.loads(console("tls", "--host", "127.0.0.1", "--json").stdout)
        url = urlsplit(result["url"])
        trust = ssl.create_default_context(cafile=home.path / "console-certificate.pem")
        with ExitStack() as silent:  # their handshakes would take 10 s each to time out
            for _ in range(8):
                silent.enter_context(socket.create_connection((url.hostname, url.port)))
            headers = login_page(HTTPSConnection(url.netloc, context=trust, timeout=60))
        assert headers["Set-Cookie"].startswith("__Host-") and "Secure" in headers["Set-Cookie"]
        with pytest.raises(ConnectionError):
            login_page(HTTPConnection(url.netloc))
        process = child()
    assert not process.is_running()
    assert (home.path / "console-key.pem").stat().st_mode & 0o777 == 0o600


def test_a_console_that_dies_is_started_again_and_refuses_bodies_unread():
    home = Home()
    set_password(home)
    with services(StandInDoor(home)) as served:
        served.wait()
        child().kill()
        eventually(lambda: served.url is None)
        address = urlsplit(eventually(lambda: served.url)).netloc
        for path, status in (("/api/enrol/upload", 401), ("/login", 413)):
            with closing(HTTPConnection(address, timeout=60)) as connection:
                headers = {"Content-Length": "200000000", "Content-Type": "multipart/form-data; boundary=x"}
                connection.request("POST", path, headers=headers)
                response = connection.getresponse()
                assert (response.status, response.will_close) == (status, True)


def test_a_busy_port_is_reported_and_stops_nothing(capfd):
    home = Home()
    set_password(home)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home.change_settings("console", port=taken.getsockname()[1])
        with services(StandInDoor(home)) as served:
            assert served.wait() is None
    assert "console.port" in capfd.readouterr().err


def test_tls_alone_opens_nothing_and_keeps_the_comments():
    home = Home()
    result = json.loads(console("tls", "--name", "Door.example", "--json").stdout)
    settings = home.settings().console
    assert (settings.host, settings.names) == ("0.0.0.0", ("door.example",))
    assert result["url"].startswith("https://") and not result["password_set"] and not result["listening"]
    assert "# " in home.settings_path.read_text()


@pytest.mark.parametrize("arguments", [("--name", "https://door/"), ("--host", "everywhere")])
def test_tls_refuses_bad_names_and_changes_nothing(arguments):
    assert console("tls", *arguments).exit_code == 2
    assert not list(Home().path.glob("*.pem"))


def test_each_demo_has_a_password_of_its_own(tmp_path):
    homes = Home(tmp_path / "a"), Home(tmp_path / "b")
    (url, first), (_, second) = map(demo.prepare, homes)
    with homes[0].store() as store:
        assert [password.matches(password.stored(store), p) for p in (first, second)] == [True, False]
    assert url == f"http://127.0.0.1:{homes[0].settings().console.port}/"
