"""Loads the blueprints and the door's discovery messages into Home Assistant's own code, and plays events.

    uv venv --python 3.14 /tmp/ha && uv pip install --python /tmp/ha homeassistant paho-mqtt
    /tmp/ha/bin/python tests/campaigns/check_blueprints.py .venv/bin/python

The argument is a Python that has doorward. No broker or server is started: states are set as the MQTT event
entity sets them, and the lock and the phone are stand-ins.
"""

import asyncio
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from homeassistant import bootstrap, config_entries, const, core, loader
from homeassistant.setup import async_setup_component
from homeassistant.util import dt

BLUEPRINTS = Path(__file__).parents[2] / "blueprints"
DISCOVERY = """
import json
from doorward.daemon.homeassistant import discovery
from doorward.settings import MqttSettings
settings = [MqttSettings(smart_lock=True, remote_unlock=True), MqttSettings()]
found = [item for one in settings for item in discovery.configs(one, has_contact=True).items()]
print(json.dumps([*found, discovery.snapshot_config(settings[0], shared=True)]))
"""
GRANT, BELL, DECISION, IMAGE = "event.grant", "event.bell", "event.decision", "image.snapshot"
AUTOMATIONS = {
    "unlock_on_grant.yaml": {"grant": GRANT, "lock": "lock.front"},
    "notify_phone.yaml": {"events": [BELL, DECISION], "notifier": "notify.phone", "snapshot": IMAGE},
}


def check(label, found, expected):
    if found != expected:
        raise SystemExit(f"FAILED {label}: {found!r}, and not {expected!r}")
    print(f"ok {label}")


def check_discovery(python):
    for topic, payload in json.loads(subprocess.check_output([python, "-c", DISCOVERY])):
        if payload:
            platform = importlib.import_module(f"homeassistant.components.mqtt.{topic.split('/')[1]}")
            sent = json.loads(payload)
            check(topic, set(sent) - set(platform.DISCOVERY_SCHEMA(sent)), set())


async def start(folder):
    shutil.copytree(BLUEPRINTS, f"{folder}/blueprints/automation/doorward")
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    await hass.async_start()
    used = [
        {"use_blueprint": {"path": f"doorward/{name}", "input": given}} for name, given in AUTOMATIONS.items()
    ]
    await async_setup_component(hass, "automation", {"automation": used})
    await hass.async_block_till_done()
    check(
        "both blueprints load", [state.state for state in hass.states.async_all("automation")], ["on", "on"]
    )
    return hass


async def play(hass):
    calls = []
    for action in (("lock", "unlock"), ("notify", "phone")):
        hass.services.async_register(*action, core.callback(lambda call: calls.append(dict(call.data))))

    async def send(entity, attributes, state=None):
        calls.clear()
        await asyncio.sleep(0.005)
        hass.states.async_set(entity, state or dt.utcnow().isoformat(timespec="milliseconds"), attributes)
        await hass.async_block_till_done()
        return list(calls)

    def grant(age=0.0):
        return {"event_type": "grant", "issued": time.time() - age, "expires": time.time() - age + 5}

    opened = [{"entity_id": ["lock.front"]}]
    check("a state restored at the start", await send(GRANT, grant()), [])
    await send(GRANT, {}, "unknown")
    check("a late grant", await send(GRANT, grant(age=5.5)), [])
    check("a fresh grant", await send(GRANT, first := grant()), opened)
    check("the same grant again", await send(GRANT, first), [])
    check("the next grant", await send(GRANT, second := grant()), opened)
    check("both again", await send(GRANT, first) + await send(GRANT, second), [])
    await send(GRANT, {}, "unavailable")
    check("an entity that comes back", await send(GRANT, grant()), [])
    check(
        "an observed decision", await send(GRANT, grant() | {"event_type": "granted", "observed": True}), []
    )
    check("a grant without times", await send(GRANT, {"event_type": "grant"}), [])
    check("a grant from the future", await send(GRANT, grant(age=-60)), [])
    await send(GRANT, {"event_type": "grant"})
    check("a fresh grant after all those", await send(GRANT, grant()), opened)

    for entity in (BELL, DECISION, IMAGE):
        await send(entity, {}, "unknown")
    bell = {"event_type": "bell", "reason": "the bell was rung"}
    check("the bell", await send(BELL, bell), [{"title": "bell", "message": "The bell was rung", "data": {}}])
    await send(IMAGE, {})
    [told] = await send(DECISION, {"event_type": "denied", "reason": "no reply", "person": "{{ 6 * 7 }}"})
    check("a name stays text", told["message"], "Refused: no reply (taken for {{ 6 * 7 }})")
    check("its picture", told["data"], {"image": f"/api/image_proxy/{IMAGE}"})
    await send(IMAGE, {}, "2020-01-01T00:00:00+00:00")
    check("no earlier visitor's picture", (await send(BELL, bell))[0]["data"], {})
    check("a kind that was not chosen", await send(DECISION, {"event_type": "granted", "person": "Ada"}), [])


async def main():
    with tempfile.TemporaryDirectory() as folder:
        hass = await start(folder)
        try:
            check_discovery(sys.argv[1])
            await play(hass)
        finally:
            await hass.async_stop()
    print(f"All passed, with Home Assistant {const.__version__}.")


if __name__ == "__main__":
    asyncio.run(main())
