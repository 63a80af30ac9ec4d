import getpass
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest
from paho.mqtt import client as mqtt

from support.door import eventually

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Watcher:
    """Another client of the broker, which hears everything."""

    def __init__(self, port):
        self.messages, subscribed = [], []
        self.client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_message = lambda _c, _d, message: self.messages.append(
            (message.topic, message.payload.decode(errors="replace"))
        )
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        eventually(lambda: subscribed)

    def heard(self, leaf):
        return [payload for topic, payload in self.messages if topic == f"doorward/doorward/{leaf}"]

    def wait(self, leaf, payload):
        eventually(lambda: self.heard(leaf)[-1:] == [payload])

    def command(self, payload, **options):
        self.client.publish("doorward/doorward/lock/set", payload, qos=1, **options).wait_for_publish(30)


class Broker:
    """Real Mosquitto on loopback: `port` for the door, and an open port for watchers."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.port, self._open_port = free_port(), free_port()

    def start(self, *door_listener):
        lines = ["per_listener_settings true", f"user {getpass.getuser()}"]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", *(door_listener or ["allow_anonymous true"])]
        lines += [f"listener {self._open_port} 127.0.0.1", "allow_anonymous true"]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "mosquitto.conf"])
        self._stack.enter_context(self.process)
        self._stack.callback(self.process.kill)
        return eventually(self._try_watch)

    def stop(self, forget=False):
        self.process.terminate()
        self.process.wait()
        if forget:
            (self.folder / "mosquitto.db").unlink()

    def watch(self):
        watcher = Watcher(self._open_port)
        self._stack.callback(watcher.client.disconnect)
        return watcher

    def _try_watch(self):
        with suppress(ConnectionRefusedError):
            return self.watch()


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs the mosquitto broker")
    with ExitStack() as stack:
        yield Broker(tmp_path, stack)
