"""doorward.toml, as one frozen object for each subsystem."""

import difflib
import math
import re
import tomllib
import zoneinfo
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from doorward.errors import InputError

TEMPLATE = Path(__file__).with_name("doorward.toml")

Pin = Annotated[int, Meta(ge=0, le=27)]
Rate = Annotated[float, Meta(gt=0, le=0.01)]
Text = Annotated[str, Meta(min_length=1)]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CameraSettings(_Section, frozen=True):
    source: Text = "0"
    width: Annotated[int, Meta(ge=160, le=4096)] = 640
    height: Annotated[int, Meta(ge=120, le=4096)] = 480
    fps: Annotated[float, Meta(ge=5, le=60)] = 15
    rotate: Literal[0, 90, 180, 270] = 0


class MicrophoneSettings(_Section, frozen=True):
    source: Text = "default"


class SpeakerSettings(_Section, frozen=True):
    device: Text = "default"
    volume: Annotated[float, Meta(ge=0, le=1)] = 1.0


class LockSettings(_Section, frozen=True, omit_defaults=True):
    """All that is wired to the header. What is unset is not encoded, so an earlier release reads the rest."""

    pin: Pin | None = None
    unlock_level: Literal["high", "low"] | None = None
    hold_seconds: Annotated[float, Meta(ge=0.5, le=60)] = 5.0
    exit_pin: Pin | None = None
    contact_pin: Pin | None = None
    led_pin: Pin | None = None
    buzzer_pin: Pin | None = None
    bell_pin: Pin | None = None
    wiegand_d0_pin: Pin | None = None
    wiegand_d1_pin: Pin | None = None
    held_open_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 60.0

    def __post_init__(self) -> None:
        if self.pin is not None and self.unlock_level is None:
            raise ValueError(
                'unlock_level is needed with pin: "high" or "low", whichever opens your lock. '
                "A guess could leave the door open"
            )
        if (self.wiegand_d0_pin is None) != (self.wiegand_d1_pin is None):
            raise ValueError("a Wiegand keypad needs both wiegand_d0_pin and wiegand_d1_pin")
        users: dict[int, str] = {}
        for key, pin in msgspec.structs.asdict(self).items():
            if key.endswith("pin") and pin is not None and users.setdefault(pin, key) != key:
                raise ValueError(f"{users[pin]} and {key} are both GPIO {pin}")


class DoorSettings(_Section, frozen=True):
    observe: bool = False
    reply_seconds: Annotated[float, Meta(ge=2, le=15)] = 6.0
    false_accept_rate: Rate = 1e-4
    gallery_false_accept_rate: Rate = 1e-3
    threads: Annotated[int, Meta(ge=1, le=16)] = 1
    learn: bool = True
    learn_unconfirmed: bool = False


class KeypadSettings(_Section, frozen=True):
    usb: str = ""


class BellSettings(_Section, frozen=True):
    wait_seconds: Annotated[float, Meta(ge=0, le=600)] = 10.0


class SnapshotSettings(_Section, frozen=True):
    enabled: bool = False
    keep: Annotated[int, Meta(ge=1, le=2000)] = 200
    days: Annotated[float, Meta(gt=0, le=365)] = 30
    home_assistant: bool = False


class ConsoleSettings(_Section, frozen=True):
    enabled: bool = True
    host: Text = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8443
    names: tuple[str, ...] = ()
    certificate: str = ""
    key: str = ""


class MqttSettings(_Section, frozen=True):
    host: str = ""
    port: Annotated[int, Meta(ge=1, le=65_535)] = 1883
    username: str = ""
    password: str = ""
    tls: bool = False
    ca_file: str = ""
    node: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")] = "doorward"
    name: Text = "Front door"
    discovery_prefix: Annotated[str, Meta(pattern=r"^[^#+\x00]+\Z")] = "homeassistant"
    remote_unlock: bool = False
    smart_lock: bool = False


class LogSettings(_Section, frozen=True):
    max_events: Annotated[int, Meta(ge=100, le=1_000_000)] = 50_000


class ClockSettings(_Section, frozen=True):
    time_zone: str = ""

    def __post_init__(self) -> None:
        try:
            self.zone  # noqa: B018
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f'time_zone {self.time_zone!r} is unknown. Write it like "Europe/Paris"'
            ) from None

    @property
    def zone(self) -> zoneinfo.ZoneInfo | None:
        """None stands for the system's zone, as it does in `datetime.astimezone`."""
        return zoneinfo.ZoneInfo(self.time_zone) if self.time_zone else None


class StoreSettings(_Section, frozen=True):
    key_file: Text = "store.key"


class Settings(_Section, frozen=True):
    camera: CameraSettings = CameraSettings()
    microphone: MicrophoneSettings = MicrophoneSettings()
    speaker: SpeakerSettings = SpeakerSettings()
    lock: LockSettings = LockSettings()
    door: DoorSettings = DoorSettings()
    keypad: KeypadSettings = KeypadSettings()
    bell: BellSettings = BellSettings()
    snapshots: SnapshotSettings = SnapshotSettings()
    console: ConsoleSettings = ConsoleSettings()
    mqtt: MqttSettings = MqttSettings()
    log: LogSettings = LogSettings()
    clock: ClockSettings = ClockSettings()
    store: StoreSettings = StoreSettings()

    @property
    def has_keypad(self) -> bool:
        return self.lock.wiegand_d0_pin is not None or bool(self.keypad.usb)


SECTIONS = {field.name: field.type.__struct_fields__ for field in msgspec.structs.fields(Settings)}


def parse(text: str, path: Path) -> Settings:
    return _convert(_load(text, path), path)


def parse_lock(text: str, path: Path) -> LockSettings:
    """The lock's pin and polarity alone. A mistake elsewhere in the file must not keep a door open."""
    try:
        data = _load(text, path)
    except InputError:
        section = re.search(r"^\s*\[\s*lock\s*\].*?(?=^\s*\[|\Z)", text, re.MULTILINE | re.DOTALL)
        wiring = re.findall(r"^\s*(?:pin|unlock_level)\s*=[^\r\n]*", section[0] if section else "", re.M)
        if not wiring:
            raise
        data = {"lock": _load("\n".join(wiring), path)}
    lock = data.get("lock")
    if not isinstance(lock, dict) or "pin" not in lock:
        return _convert(data, path).lock  # either no pin is wired, or its key is misspelt
    return _convert({"lock": {key: lock.get(key) for key in ("pin", "unlock_level")}}, path).lock


def changed(text: str, path: Path, section: str, values: dict[str, Any]) -> str:
    """`text` with new values in one section, and its comments kept. A value of None takes its key out."""
    import tomlkit

    _load(text, path)
    document = tomlkit.parse(text)
    table = document.setdefault(section, tomlkit.table())
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    result = tomlkit.dumps(document)
    parse(result, path)
    return result


def _load(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        key = re.match(r"\s*([\w.]+)\s*=", line)  # never the value, which may be a password
        hint = f' in {key[1]}. Text needs "straight quotes"; true and false are lower-case' if key else ""
        raise InputError(f"{path}: {error}{hint}") from error


def _convert(data: dict[str, Any], path: Path) -> Settings:
    for section, values in data.items():
        if section not in SECTIONS:
            raise InputError(f"{path}: {section} is not a section{_suggestion(section)}")
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in SECTIONS[section]:
                raise InputError(f"{path}: {section}.{key} is not a setting{_suggestion(key, section)}")
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"{path}: {section}.{key}: {value} is not a number")
    camera = data.get("camera")
    if isinstance(camera, dict) and type(camera.get("source")) is int:
        camera["source"] = str(camera["source"])
    try:
        return msgspec.convert(data, Settings)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).rpartition(" - at `$.")
        raise InputError(f"{path}: {where.rstrip('`')}: {problem}") from error


def _suggestion(word: str, section: str | None = None) -> str:
    known = {key: f"{key} under [{name}]" for name, keys in SECTIONS.items() for key in keys}
    known |= {key: key for key in SECTIONS[section]} if section else {name: f"[{name}]" for name in SECTIONS}
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f". Did you mean {known[close[0]]}?" if close else ""
