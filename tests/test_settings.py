import re
import tomllib

import pytest

from doorward import settings
from doorward.errors import InputError
from doorward.store import settings_file
from doorward.store.home import Home


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "doorward.toml").write_bytes(text.encode(encoding))
        return tmp_path / "doorward.toml"

    return write


def test_the_template_shows_every_key_with_its_real_default(write):
    uncommented = re.sub(r"(?m)^# (\w+ = )", r"\1", settings.TEMPLATE.read_text())
    assert {name: set(keys) for name, keys in tomllib.loads(uncommented).items()} == {
        name: set(keys) for name, keys in settings.SECTIONS.items()
    }
    assert settings_file.read(write(uncommented)).lock.pin == 17
    assert settings_file.read(write(re.sub(r".*# example", "", uncommented))) == settings.Settings()


def test_defaults_drive_no_pin_and_open_no_port_to_the_network(tmp_path, write):
    for path in (tmp_path / "absent", settings.TEMPLATE, write("", "utf-8-sig")):
        chosen = settings_file.read(path)
        assert (chosen.lock.pin, chosen.console.host, chosen.mqtt.host) == (None, "127.0.0.1", "")
        assert not chosen.mqtt.remote_unlock


def test_the_default_false_accept_rates_are_those_that_are_promised():
    door = settings.Settings().door
    assert (door.false_accept_rate, door.gallery_false_accept_rate) == (1 / 10_000, 1 / 1_000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_notepad_saves_them(write, encoding):
    chosen = settings_file.read(write('[mqtt]\r\nname = "Entrée"\r\n[camera]\r\nsource = 1\r\n', encoding))
    assert (chosen.mqtt.name, chosen.camera.source) == ("Entrée", "1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[lock]\nhold_second = 3", "lock.hold_second is not a setting. Did you mean hold_seconds?"),
        ("[lock]\nobserve = true", "Did you mean observe under [door]?"),
        ("observe = true", "Did you mean observe under [door]?"),
        ("[Lock]", "Did you mean [lock]?"),
        ("lock = 3", "lock: Expected `object`"),
        ("[lock]\nhold_seconds = 600", "lock.hold_seconds: Expected `float` <= 60"),
        ("[lock]\nhold_seconds = nan", "lock.hold_seconds"),
        ("[lock]\npin = 17", "unlock_level is needed"),
        ('[lock]\npin = 17\nunlock_level = "up"', "lock.unlock_level"),
        ('[lock]\npin = 17\nunlock_level = "low"\nled_pin = 17', "pin and led_pin are both GPIO 17"),
        ('[door]\nobserve = "false"', "door.observe"),
        ("[door]\nobserve = True", "in observe"),
        ("[door]\nfalse_accept_rate = 1", "door.false_accept_rate"),
        ('[clock]\ntime_zone = "Mars/Olympus"', "time_zone 'Mars/Olympus' is unknown"),
        ('[mqtt]\nnode = "a/#"', "mqtt.node"),
        ("[mqtt]\npassword = “hunter2”", 'in password. Text needs "straight quotes"'),
    ],
)
def test_a_mistake_names_its_key(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        settings_file.read(write(text))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "mistake", ["hold_seconds = 600", "colour = 1", "hold_seconds = ", "[mqtt]\nport = x"]
)
def test_the_lock_can_be_read_despite_other_mistakes(write, mistake):
    lock = settings_file.read_lock(write(f'[lock]\r\npin = 17 # relay\r\nunlock_level = "low"\r\n{mistake}'))
    assert (lock.pin, lock.unlock_level) == (17, "low")


@pytest.mark.parametrize("text", ["[lock]\npin = 17", "[lock]\npinn = 17", "[lock\npin = 17"])
def test_the_locks_wiring_is_never_guessed(write, text):
    with pytest.raises(InputError):
        settings_file.read_lock(write(text))


def test_changing_a_setting_keeps_comments_and_refuses_a_bad_value():
    home = Home()
    home.change_settings("console", host="0.0.0.0", names=['a"b'])
    with pytest.raises(InputError, match=r"console\.port"):
        home.change_settings("console", port=-1)
    assert (home.settings().console.host, home.settings().console.names) == ("0.0.0.0", ('a"b',))
    assert "# Pins are GPIO (BCM) numbers" in home.settings_path.read_text()
