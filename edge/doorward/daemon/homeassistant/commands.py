"""Unlock commands from the broker, and how old each can be."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt import client as mqtt
from paho.mqtt.subscribeoptions import SubscribeOptions

from doorward.daemon.homeassistant import discovery
from doorward.door.orders import LateOrder
from doorward.settings import MqttSettings

UNLOCK_GAP_SECONDS = 1.0
"""Commands that come faster are dropped: a looping automation must not fill the audit log."""

log = logging.getLogger(__name__)


class UnlockCommands:
    """Passes each command to `unlock(by, given)`, with the earliest time at which it can have been sent.

    A command carries no time, and may have waited in the network or in a paused door's socket. But the
    connection keeps its order: what follows the answer to a probe left the broker after that probe was sent.
    """

    def __init__(
        self, client: mqtt.Client, settings: MqttSettings, unlock: Callable[[str, float], bool]
    ) -> None:
        self._client, self._unlock = client, unlock
        self._topic, self._probe_topic = (discovery.topic(settings, leaf) for leaf in ("lock/set", "probe"))
        self._probing = threading.Lock()
        self._probe_sent: float | None = None
        self._caught_up = self._next_unlock = -math.inf
        client.message_callback_add(self._topic, self._commanded)
        client.on_unsubscribe = self._answered

    def subscribe(self) -> None:
        """Call on each new connection."""
        with self._probing:
            self._caught_up, self._probe_sent = time.monotonic(), None
        # Without this option the broker clears the retain flag for those already subscribed.
        self._client.subscribe(self._topic, options=SubscribeOptions(qos=0, retainAsPublished=True))

    def probe(self) -> None:
        """Call once a second. Leaving a topic that was never joined gets an answer and changes nothing."""
        with self._probing:
            if self._probe_sent is None and self._client.is_connected():
                self._probe_sent = time.monotonic()
                self._client.unsubscribe(self._probe_topic)

    def _answered(self, *_: Any) -> None:
        with self._probing:
            if self._probe_sent is not None:
                self._caught_up, self._probe_sent = self._probe_sent, None

    def _commanded(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        if message.payload != discovery.UNLOCK or time.monotonic() < self._next_unlock:
            return
        if message.retain:
            log.debug("MQTT: dropped a retained unlock command")
            return
        self._next_unlock = time.monotonic() + UNLOCK_GAP_SECONDS
        with suppress(LateOrder):  # the daemon has logged it
            self._unlock("MQTT", self._caught_up)
