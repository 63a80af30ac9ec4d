import time

import numpy as np
import pytest
from PIL import Image

from doorward.daemon.services import services
from doorward.door.events import Part
from doorward.settings import LockSettings
from doorward.store import backup, backup_plan
from doorward.store.home import Home
from doorward.tools.doctor import levels as levels_check
from doorward.tools.doctor import parts, sensors, system
from doorward.tools.staging import cast
from doorward.vision.detect import FaceFinder
from support import door as toy
from support.command import doorward
from support.stored import enrolment
from support.twins import write_sound


def states(status):
    return {check["check"]: check["state"] for check in doorward("doctor", "--json", status=status)["checks"]}


@pytest.fixture
def wired(tmp_path, bundle):
    home, grace = Home(), cast.hopper(bundle)
    cast.enrol(home, "Grace", grace)
    Image.fromarray(grace.frame()).save(tmp_path / "door.png")
    write_sound(tmp_path / "door.wav", grace.reply("4719"))
    home.change_settings("camera", source=str(tmp_path / "door.png"))
    home.change_settings("microphone", source=str(tmp_path / "door.wav"))
    home.change_settings("lock", pin=17, unlock_level="low")
    doorward("clock", "confirm")
    backup.back_up(home, tmp_path / "door.backup", "a long passphrase")
    return home


def test_a_sound_installation_passes_every_check(wired):
    found = states(0)
    assert {"camera", "light", "microphone", "pins", "clock", "bundle", "permissions"} <= set(found)
    assert {check for check, state in found.items() if state != "ok"} <= {"disk"}


def test_faults_are_each_named_with_a_mend(wired, tmp_path):
    (wired.path / "store.key").chmod(0o644)
    Image.new("L", (640, 480), 5).save(tmp_path / "door.png")
    with wired.store() as store:
        store.database.run("DELETE FROM events WHERE id = 1")
    report = doorward("doctor", status=1)
    for words in ("Mend: sudo chmod go=", "the picture is dark", "event 1 is missing"):
        assert words in report


def test_a_bad_setting_is_the_only_finding():
    Home().write_private("doorward.toml", b"[lock]\npinn = 17")
    assert states(1) == {"settings": "failed"}


def test_beside_a_running_door_it_asks_the_daemon_and_touches_no_pin():
    home = toy.household()
    with toy.running(home, toy.Stage(lockstep=False, fps=10)) as door, services(door.daemon):
        toy.eventually(lambda: not any(door.daemon.health().values()))
        assert next(sensors.examine(home, home.settings())).state == "ok"
        assert door.moves() == []


def test_an_infrared_picture_is_judged_by_its_face(bundle):
    frame = cast.hopper(bundle).frame()
    finder = FaceFinder.of(bundle)
    x, y, width, height = map(round, finder.find(frame)[0].box)
    night = frame // 16
    night[y : y + height, x : x + width] = frame[y : y + height, x : x + width]
    assert sensors.light(night, finder).found.startswith("a face is in view, and good")
    assert sensors.light(np.full_like(frame, 255), finder).state == "warning"


@pytest.mark.parametrize(
    ("levels", "state"),
    [([], "failed"), ([-100] * 9, "failed"), ([-60, -60, -20], "ok"), ([-3] * 9, "warning")],
)
def test_microphone_levels(levels, state):
    assert levels_check.microphone(levels, None).state == state


def test_the_boot_line_must_hold_the_locked_level(tmp_path):
    (config := tmp_path / "config.txt").write_text("gpio=17=op,dl\n#gpio=17=op,dh\n")
    assert list(system.boot_level(LockSettings(17, "high"), config)) == []
    [finding] = system.boot_level(LockSettings(17, "low"), config)
    assert "gpio=17=op,dh" in finding.mend


@pytest.mark.parametrize(("levels", "state"), [([-50, -48, -51], "warning"), ([-50, -25, -51], "ok")])
def test_a_voice_that_was_asked_for_must_stand_out(levels, state):
    assert levels_check.microphone(levels, None, spoken=True).state == state


def test_a_backup_gets_too_old(tmp_path):
    def found(days=0):
        return [(f.state, f.found) for f in system.backup(home, home.settings(), time.time() + days * 86_400)]

    home = Home()
    assert found() == [], "there is nothing to lose yet"
    with home.store() as store:
        store.people.add("Ada", enrolment())
        assert found() == [("warning", "the log shows no backup")]
        backup.back_up(home, tmp_path / "one.backup", "a long passphrase")
        assert found(3) == [("ok", "the last backup was written 3 days ago")]
        assert found(91)[0][0] == "warning"
        store.people.add("Bo", enrolment())
        assert found()[0][1].endswith("before the newest enrolment")
    (tmp_path / "disk").mkdir()
    backup_plan.start(home, tmp_path / "disk", "a long passphrase")
    assert [found(days)[0][0] for days in (1, 3)] == ["ok", "warning"]


def test_it_names_a_running_doors_broken_service():
    home = toy.household()
    with toy.running(home, toy.Stage(lockstep=False, fps=10)) as door, services(door.daemon):
        door.daemon.watch(Part.MQTT, lambda: "the broker refused the password")
        [finding] = parts.services(home, home.settings())
    assert (finding.check, finding.state) == ("MQTT", "failed") and "[mqtt]" in finding.mend
