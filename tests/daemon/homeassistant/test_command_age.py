"""Which of a broker's commands are passed on, and as how old. The client and the clock are fakes."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from doorward.daemon.homeassistant.commands import UnlockCommands
from doorward.settings import MqttSettings


@pytest.fixture
def link(monkeypatch):
    """Connected at second 100."""
    link = SimpleNamespace(now=100, client=Mock(), unlock=Mock())
    clock = Mock(time, monotonic=lambda: link.now)
    monkeypatch.setattr("doorward.daemon.homeassistant.commands.time", clock)
    link.commands = UnlockCommands(link.client, MqttSettings(), link.unlock)
    link.commands.subscribe()
    deliver = link.client.message_callback_add.call_args.args[1]
    link.send = lambda retain=False: deliver(link.client, None, Mock(payload=b"UNLOCK", retain=retain))
    return link


def test_a_command_is_as_old_as_the_last_probe_that_was_answered(link):
    link.now = 110
    link.commands.probe()
    link.now = 120
    link.send()
    link.client.on_unsubscribe()
    link.now = 130
    link.send()
    assert [call.args for call in link.unlock.call_args_list] == [("MQTT", 100), ("MQTT", 110)]


def test_a_retained_command_is_dropped(link):
    link.send(retain=True)
    link.unlock.assert_not_called()
    link.send()
    link.unlock.assert_called_once()
