"""Topics and payloads. Topics follow from the settings alone: a name is only ever a JSON value."""

import json
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import msgspec

from doorward.daemon.status import Status
from doorward.door.events import Event
from doorward.settings import MqttSettings

UNLOCK = b"UNLOCK"
GRANT = "grant"
SNAPSHOT = "snapshot"
EVENT_ENTITIES = {
    "decision": ("granted", "denied"),
    "stranger": ("stranger",),
    "bell": ("bell",),
    "alarm": ("forced_open", "held_open"),
}


def topic(settings: MqttSettings, leaf: str) -> str:
    return f"doorward/{settings.node}/{leaf}"


def configs(settings: MqttSettings, has_contact: bool) -> dict[str, str]:
    """Discovery topics and their payloads. An empty payload removes an entity that no longer applies."""
    lock = {"name": "Lock", "state_topic": topic(settings, "lock")}
    entities: dict[tuple[str, str], dict[str, Any] | None] = {
        ("lock", "lock"): None,
        ("binary_sensor", "lock"): None,
        ("binary_sensor", "door"): None,
        ("event", GRANT): None,
        ("binary_sensor", "health"): {
            "name": "Health",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "state_topic": topic(settings, "health"),
            "value_template": "{{ 'ON' if value_json.problems else 'OFF' }}",
            "json_attributes_topic": topic(settings, "health"),
        },
    }
    if settings.remote_unlock:
        entities["lock", "lock"] = lock | {"command_topic": topic(settings, "lock/set"), "retain": False}
    elif not settings.smart_lock:  # Home Assistant's lock has buttons, so one that obeys none is a sensor.
        entities["binary_sensor", "lock"] = lock | {
            "device_class": "lock",
            "payload_on": "UNLOCKED",
            "payload_off": "LOCKED",
        }
    if has_contact:
        entities["binary_sensor", "door"] = {
            "name": "Door",
            "device_class": "door",
            "state_topic": topic(settings, "door"),
            "payload_on": "OPEN",
            "payload_off": "CLOSED",
        }
    for entity in filter(None, entities.values()):
        entity["availability_topic"] = topic(settings, "availability")
    # These have no availability: on coming back, Home Assistant would replay their last event.
    for name, kinds in (EVENT_ENTITIES | ({GRANT: (GRANT,)} if settings.smart_lock else {})).items():
        entities["event", name] = {
            "name": name.capitalize(),
            "state_topic": topic(settings, name),
            "event_types": kinds,
        }
    return {
        _config_topic(settings, component, name): _config(settings, name, entity)
        for (component, name), entity in entities.items()
    }


def snapshot_config(settings: MqttSettings, shared: bool) -> tuple[str, str]:
    """The discovery topic and payload of the image entity, which exists while snapshots are `shared`."""
    entity = {"name": "Snapshot", "image_topic": topic(settings, SNAPSHOT), "content_type": "image/jpeg"}
    return _config_topic(settings, "image", SNAPSHOT), _config(settings, SNAPSHOT, entity if shared else None)


def _config_topic(settings: MqttSettings, component: str, name: str) -> str:
    return f"{settings.discovery_prefix}/{component}/{settings.node}/{name}/config"


def _config(settings: MqttSettings, name: str, entity: dict[str, Any] | None) -> str:
    if entity is None:
        return ""
    software = {"name": "doorward", "sw_version": version("doorward")}
    shared = {
        "origin": software,
        "device": software
        | {"identifiers": [f"doorward_{settings.node}"], "name": settings.name, "model": "doorward"},
    }
    return json.dumps(entity | shared | {"unique_id": f"doorward_{settings.node}_{name}"})


def states(settings: MqttSettings, status: Status) -> dict[str, str]:
    """State topics and their payloads."""
    problems = {part: problem for part, problem in status.health.items() if problem}
    payloads = {
        "lock": "LOCKED" if status.locked else "UNLOCKED",
        "health": json.dumps({"problems": problems, "observing": status.observing}),
    }
    if status.door_open is not None:
        payloads["door"] = "OPEN" if status.door_open else "CLOSED"
    return {topic(settings, leaf): payload for leaf, payload in payloads.items()}


def announcement(settings: MqttSettings, event: Event) -> tuple[str, str] | None:
    """The topic and payload for an event, or None for the kinds that stay at the door."""
    for name, kinds in EVENT_ENTITIES.items():
        if event.kind in kinds:
            payload = event.details.plain() | {
                "event_type": event.kind,
                "person": event.person,
                "reason": event.reason,
                "time": datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds"),
            }
            return topic(settings, name), msgspec.json.encode(payload).decode()
    return None
