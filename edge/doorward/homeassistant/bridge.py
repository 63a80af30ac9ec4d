"""Keeps a broker told of the door, from threads of its own: the door never waits for the network."""

import logging
import ssl
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from doorward.door.events import Event
from doorward.errors import InputError
from doorward.homeassistant import discovery

if TYPE_CHECKING:
    from doorward.daemon import Daemon

KEEPALIVE_SECONDS = 10
RETRY_SECONDS = (1, 15)
REFRESH_SECONDS = 1.0
UNLOCK_GAP_SECONDS = 1.0
"""Commands that come faster are dropped: a looping automation must not fill the audit log."""

log = logging.getLogger(__name__)


class Bridge:
    """A context manager. `problem` is None while the broker is connected."""

    def __init__(self, daemon: "Daemon") -> None:
        self.problem: str | None = "connecting to the broker"
        self._daemon = daemon
        self._settings = settings = daemon.settings.mqtt
        self._availability = discovery.topic(settings, "availability")
        self._published: dict[str, str] = {}
        self._publishing = threading.Lock()
        self._stopping = threading.Event()
        self._next_unlock = 0.0
        self._refused = False

        client = mqtt.Client(CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
        client.on_connect, client.on_disconnect = self._connected, self._disconnected
        client.on_connect_fail, client.on_message = self._unreachable, self._commanded
        client.reconnect_delay_set(*RETRY_SECONDS)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        if settings.username:
            client.username_pw_set(settings.username, settings.password or None)
        if settings.tls:
            authority = daemon.home.path / settings.ca_file if settings.ca_file else None
            try:
                client.tls_set_context(ssl.create_default_context(cafile=authority))
            except OSError as error:
                raise InputError(f"mqtt.ca_file: {authority} is no readable certificate: {error}") from error
        try:
            settings.host.encode("idna")
        except UnicodeError:
            raise InputError(f"mqtt.host: {settings.host!r} is not a host name or address") from None
        # A clean start every time: the broker keeps no command for a door that is away.
        client.connect_async(settings.host, settings.port, KEEPALIVE_SECONDS, clean_start=True)
        self._client = client
        self._threads = [
            threading.Thread(target=lambda: client.loop_forever(retry_first_connection=True), daemon=True),
            threading.Thread(target=self._keep_fresh, daemon=True),
        ]

    def __enter__(self) -> "Bridge":
        self._unsubscribe = self._daemon.subscribe(self._announce)
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._unsubscribe()
        self._stopping.set()
        with suppress(RuntimeError):  # not connected
            self._client.publish(self._availability, "offline", qos=1, retain=True).wait_for_publish(0.5)
        self._client.disconnect()
        for thread in self._threads:
            thread.join(0.5)  # a hung connection attempt must not hold up the daemon's stop

    def _connected(
        self, client: mqtt.Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any
    ) -> None:
        self._refused = reason.is_failure
        if self._refused:
            self._report(
                f"the broker refused the connection: {reason}. Check mqtt.username and mqtt.password"
            )
            return
        if self._stopping.is_set():
            client.disconnect()
            return
        if self._settings.remote_unlock:
            # Without this option the broker clears the retain flag for those already subscribed.
            options = SubscribeOptions(qos=0, retainAsPublished=True)
            client.subscribe(discovery.topic(self._settings, "lock/set"), options=options)
        has_contact = self._daemon.status().door_open is not None
        for topic, config in discovery.configs(self._settings, has_contact).items():
            client.publish(topic, config, retain=True)
        self._publish_states(again=True)
        client.publish(self._availability, "online", retain=True)
        self._report(None)

    def _disconnected(self, *_: Any) -> None:
        if self._stopping.is_set() or self._refused:
            return
        if self.problem is None:
            self._report("the connection to the broker was lost")
        else:
            self._report("the broker hung up. Check mqtt.port and mqtt.tls, and that it speaks MQTT 5")

    def _unreachable(self, *_: Any) -> None:
        # paho calls this while it handles the error, and doesn't pass it on.
        self._report(
            f"can't reach the broker at {self._settings.host}:{self._settings.port}: {sys.exception()}"
        )

    def _report(self, problem: str | None) -> None:
        if problem != self.problem:
            log.log(logging.WARNING if problem else logging.INFO, "MQTT: %s", problem or "connected")
        self.problem = problem

    def _commanded(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        if message.payload != discovery.UNLOCK or time.monotonic() < self._next_unlock:
            return
        if message.retain:
            log.debug("MQTT: dropped a retained unlock command")
            return
        self._next_unlock = time.monotonic() + UNLOCK_GAP_SECONDS
        self._daemon.unlock("MQTT")

    def _announce(self, event: Event) -> None:
        self._publish_states()
        # At QoS 0 nothing is queued for later: an old grant must not set off an automation.
        if self._client.is_connected() and (message := discovery.announcement(self._settings, event)):
            self._client.publish(*message)

    def _keep_fresh(self) -> None:
        while not self._stopping.wait(REFRESH_SECONDS):
            self._publish_states()

    def _publish_states(self, again: bool = False) -> None:
        if not self._client.is_connected():
            return
        with self._publishing:
            states = discovery.states(self._settings, self._daemon.status())
            for topic, payload in states.items():
                if again or self._published.get(topic) != payload:
                    self._client.publish(topic, payload, retain=True)
            self._published = states
