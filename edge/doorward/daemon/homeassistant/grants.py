"""A lock that Home Assistant holds: each release of the latch is sent there as an order with a time limit."""

import json
import time

from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from doorward.daemon.homeassistant import discovery
from doorward.door.events import Event
from doorward.settings import MqttSettings

LIFE_SECONDS = 5
"""From the release to the automation. It includes any difference between the two machines' clocks."""
NO_BROKER = "nobody can be let in until the broker is connected, since Home Assistant holds the lock"
NOT_SENT = "the last grant did not reach Home Assistant in time, so the lock stayed locked"


class Grants:
    """The latch releases for no observed or late decision, so none of those is ever sent."""

    def __init__(self, client: mqtt.Client, settings: MqttSettings) -> None:
        self._client, self._topic = client, discovery.topic(settings, discovery.GRANT)
        self.problem: str | None = None

    def send(self, release: Event) -> None:
        expires = release.time + LIFE_SECONDS
        left = int(expires - time.time())
        self.problem = None if left > 0 and self._publish(release, expires, left) else NOT_SENT

    def _publish(self, release: Event, expires: float, left: int) -> bool:
        payload = {
            "event_type": discovery.GRANT,
            "person": release.person,
            "cause": release.details.plain().get("cause"),
            "issued": release.time,
            "expires": expires,
        }
        properties = Properties(PacketTypes.PUBLISH)
        properties.MessageExpiryInterval = left
        # At QoS 0 and not retained, neither this client nor the broker keeps it for later.
        return self._client.is_connected() and (
            self._client.publish(self._topic, json.dumps(payload), properties=properties).rc
            == mqtt.MQTT_ERR_SUCCESS
        )
