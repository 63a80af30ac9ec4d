"""Keeps a broker told of the door, from threads of its own: the door never waits for the network."""

import logging
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from doorward.daemon.homeassistant import connection, discovery, grants
from doorward.daemon.homeassistant.commands import UnlockCommands
from doorward.door.events import Event, EventKind, Part
from doorward.errors import InputError
from doorward.store.snapshots import as_jpeg
from doorward.store.visits import PICTURED

if TYPE_CHECKING:
    from doorward.daemon.core import Daemon

KEEPALIVE_SECONDS = 10
RETRY_SECONDS = (1, 15)
REFRESH_SECONDS = 1.0
CONNECTING = "connecting to the broker"

log = logging.getLogger(__name__)


class Bridge:
    """A context manager. `problem` is None while the broker is connected."""

    def __init__(self, daemon: "Daemon") -> None:
        self.problem: str | None = CONNECTING
        self._daemon, settings = daemon, daemon.settings.mqtt
        if refusal := connection.remote_unlock_refusal(settings):
            daemon.watch(Part.REMOTE_UNLOCK, lambda: refusal)
            settings = replace(settings, remote_unlock=False)
        self._settings = settings
        self._availability = discovery.topic(settings, "availability")
        self._published: dict[str, str] = {}
        self._publishing = threading.Lock()
        self._stopping = threading.Event()
        self._refused = False

        client = mqtt.Client(
            CallbackAPIVersion.VERSION2, connection.client_id(daemon.home), protocol=mqtt.MQTTv5
        )
        client.on_connect, client.on_disconnect = self._connected, self._disconnected
        client.on_connect_fail = self._unreachable
        client.reconnect_delay_set(*RETRY_SECONDS)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        if settings.username:
            client.username_pw_set(settings.username, settings.password or None)
        if settings.tls:
            client.tls_set_context(connection.tls_context(daemon.home, settings))
        connection.check_host(settings)
        # A clean start every time: the broker keeps no command for a door that is away.
        client.connect_async(settings.host, settings.port, KEEPALIVE_SECONDS, clean_start=True)
        self._client = client
        # Without remote unlock nothing handles a message, whatever the broker sends.
        self._commands = UnlockCommands(client, settings, daemon.unlock) if settings.remote_unlock else None
        self._grants = grants.Grants(client, settings) if settings.smart_lock else None
        self._sharing = self._shares_snapshots()
        self._refresher = threading.Thread(target=self._keep_fresh, name="mqtt", daemon=True)

    def __enter__(self) -> "Bridge":
        self._daemon.watch(Part.MQTT, lambda: None if self.problem == CONNECTING else self.problem)
        if self._grants:
            self._daemon.watch(Part.SMART_LOCK, self._smart_lock_problem)
            self._daemon.lock_reachable = self._client.is_connected
        self._client.loop_start()
        self._refresher.start()
        self._unsubscribe = self._daemon.subscribe(self._announce)
        return self

    def __exit__(self, *_: object) -> None:
        self._unsubscribe()
        self._stopping.set()
        with suppress(RuntimeError):  # not connected
            self._client.publish(self._availability, "offline", qos=1, retain=True).wait_for_publish(0.5)
        self._client.disconnect()
        ending = threading.Thread(target=self._client.loop_stop, daemon=True)
        ending.start()
        for thread in (ending, self._refresher):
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
        if self._commands:
            self._commands.subscribe()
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

    def _announce(self, event: Event) -> None:
        if self._grants and event.kind == EventKind.UNLOCKED:
            self._grants.send(event)
        self._publish_states()
        # At QoS 0 nothing is queued for later: an old grant must not set off an automation.
        if self._client.is_connected() and (message := discovery.announcement(self._settings, event)):
            picture = event.sighting.picture if event.sighting and event.kind in PICTURED else None
            if picture is not None and self._shares_snapshots():  # first, for the event's notification
                self._client.publish(discovery.topic(self._settings, discovery.SNAPSHOT), as_jpeg(picture))
            self._client.publish(*message)

    def _shares_snapshots(self) -> bool:
        """Read anew, since the console turns both switches while the door runs."""
        try:
            snapshots = self._daemon.home.settings().snapshots
        except InputError:
            return False
        return snapshots.enabled and snapshots.home_assistant

    def _smart_lock_problem(self) -> str | None:
        if self.problem not in (None, CONNECTING):
            return grants.NO_BROKER
        return self._grants.problem if self._grants else None

    def _keep_fresh(self) -> None:
        while not self._stopping.wait(REFRESH_SECONDS):
            if self._commands:
                self._commands.probe()
            self._sharing = self._shares_snapshots()
            self._publish_states()

    def _publish_states(self, again: bool = False) -> None:
        if not self._client.is_connected():
            return
        with self._publishing:
            states = discovery.states(self._settings, self._daemon.status())
            states.update([discovery.snapshot_config(self._settings, self._sharing)])
            for topic, payload in states.items():
                if again or self._published.get(topic) != payload:
                    self._client.publish(topic, payload, retain=True)
            self._published = states
