import re
import ssl
import subprocess

import pytest

from doorward.daemon.homeassistant import connection
from doorward.daemon.homeassistant.bridge import Bridge
from doorward.errors import InputError
from doorward.store.home import Home
from doorward.tools.doctor import system
from support.console import StandInDoor
from support.door import eventually


def test_each_door_has_a_lasting_id_that_a_strict_broker_accepts(broker, tmp_path):
    watcher, home = broker.start("allow_anonymous true", "allow_zero_length_clientid false"), Home()
    home.change_settings("mqtt", host="127.0.0.1", port=broker.port)
    with Bridge(StandInDoor(home)):
        watcher.wait("availability", "online")
    assert re.fullmatch("[a-z0-9]{23}", connection.client_id(home))
    assert connection.client_id(home) == connection.client_id(Home()) != connection.client_id(Home(tmp_path))


def test_a_home_made_authority_is_accepted_under_the_defaults_of_python_3_13(broker, monkeypatch):
    default = ssl.create_default_context

    def strict(**options):
        context = default(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    folder, key = broker.folder, "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for arguments in (
        f"req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req -x509 {key} -subj /CN=ca -keyout other.key -out other.pem",
        f"req {key} -subj /CN=localhost -keyout broker.key -out broker.csr",
        "x509 -req -in broker.csr -CA ca.pem -CAkey ca.key -CAcreateserial -out broker.pem",
    ):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)
    broker.start("allow_anonymous true", f"certfile {folder}/broker.pem", f"keyfile {folder}/broker.key")
    home = Home()
    for host, authority, trusted in (
        ("localhost", "ca.pem", True),
        ("127.0.0.1", "ca.pem", False),
        ("localhost", "other.pem", False),
    ):
        home.change_settings("mqtt", host=host, port=broker.port, tls=True, ca_file=str(folder / authority))
        with Bridge(StandInDoor(home)) as bridge:
            eventually(lambda bridge=bridge: "connecting" not in str(bridge.problem))
            assert bridge.problem is None if trusted else "certificate verify failed" in bridge.problem


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ({"host": ""}, {}),
        ({"host": "localhost"}, {"ok": "needs no TLS"}),
        ({"tls": True}, {"ok": "TLS is set"}),
        ({}, {"warning": "without TLS"}),
        ({"remote_unlock": True, "username": "door", "password": "x"}, {"warning": "can open the door"}),
        ({"remote_unlock": True, "tls": True}, {"failed": "mqtt.password"}),
    ],
)
def test_doctor_judges_the_broker_settings(settings, found):
    home = Home()
    home.change_settings("mqtt", **{"host": "broker.invalid"} | settings)
    findings = list(system.broker(home, home.settings()))
    assert [finding.state for finding in findings] == list(found)
    assert all(found[finding.state] in finding.found for finding in findings)


def test_doctor_names_an_unreadable_authority():
    home = Home()
    home.change_settings("mqtt", host="broker.invalid", tls=True, ca_file="gone.pem")
    with pytest.raises(InputError, match=r"mqtt\.ca_file"):
        list(system.broker(home, home.settings()))
