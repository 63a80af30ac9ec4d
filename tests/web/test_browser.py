"""The flows, in Chromium and Firefox. A script error, a policy breach or a foreign request fails them."""

import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from doorward.daemon.services import services
from doorward.enrolment.enrolling import enrol
from doorward.enrolment.guide.messages import CONSENT
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.web.pages.enrol import UPLOAD_BYTES
from support import keypad
from support.console import AWKWARD_NAMES, PASSWORD, REFUSED, StandInDoor, set_password
from support.door import eventually
from support.guided import staged_door
from support.stored import enrolment
from support.twins import write_sound

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)


chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    """The system's own browsers. Playwright drives a stock Firefox by WebDriver BiDi."""
    if not (path := shutil.which(request.param)):
        pytest.skip(f"needs {request.param} on the PATH")
    channel = "moz-firefox" if request.param == "firefox" else None
    with playwright.sync_playwright() as driver:
        yield getattr(driver, request.param).launch(executable_path=path, channel=channel)


@contextmanager
def logged_in(browser, daemon, **options):
    with services(daemon) as console:
        url, faults = console.wait(), []
        with browser.new_context(base_url=url, viewport={"width": 360, "height": 740}, **options) as context:
            context.set_default_timeout(60_000)
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog))
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
            page.goto("/")
            page.get_by_label("Password").fill(PASSWORD)
            press(page, "Log in")
            page.wait_for_url(url)
            yield page
        assert faults == []


def go(page, path):
    """Playwright mixes up Firefox's navigations if one begins before the last has loaded."""
    page.wait_for_load_state()
    page.goto(path)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_owner_watches_unlocks_and_manages_people_on_a_phone(browser, tmp_path):
    home = Home()
    set_password(home)
    door = StandInDoor(home)
    with home.store() as store, logged_in(browser, door) as page:
        expect(page.locator("#digits")).to_have_text("4 7 1 9")
        expect(page.locator("canvas[data-face]")).to_be_visible()
        expect(page.get_by_label("Microphone level")).to_have_attribute("value", "45")
        press(page, "Unlock")
        press(page, "Cancel")
        press(page, "Unlock")
        press(page, "Unlock now")
        expect(page.locator("#state")).to_have_text("Unlocked")
        assert len(door.unlocks) == 1
        door.become(frame=None, health={"camera": "the camera delivers nothing"})
        expect(page.get_by_text("No picture: the camera delivers nothing")).to_be_visible()

        names = [*AWKWARD_NAMES, "W" * 64]
        for name in names:
            store.people.add(name, enrolment())
            store.log.append("denied", name, "the voice does not match the face", REFUSED)
        expect(page.locator("#recent bdi")).to_have_text(names[:-5:-1])
        for path in (
            "/",
            "/events",
            "/health",
            "/enrol",
            "/codes",
            "/events/pictures",
            "/people/7",
            "/people",
        ):
            page.goto(path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, f"{path} scrolls sideways"

        page.get_by_role("link", name="<b>").click()
        page.get_by_label("Guest").check()
        page.get_by_label("Access ends").fill("2031-07-01T18:00")
        page.get_by_label("Set hours").check()
        page.get_by_label("Tue").check()
        store.people.set_schedule("<b>", "sat")
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("Now Sat")
        expect(page.get_by_label("Access ends")).to_have_value("2031-07-01T18:00")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        press(page, "Save")
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assert store.people.get("<b>").schedule == "tue 08:00-18:00" and store.people.get("<b>").expires
        press(page, "Remove…")
        press(page, "Keep")
        press(page, "Suspend")
        eventually(lambda: store.people.get("<b>").suspended)
        expect(page.get_by_role("button", name="Resume access")).to_be_visible()
        page.wait_for_load_state()
        press(page, "Remove…")
        press(page, "Remove and erase")
        expect(page.locator(".person")).to_have_count(len(names) - 1)

        go(page, "/events")
        page.get_by_label("Person").select_option(label="李雷")
        expect(page.locator(".event bdi")).to_have_text(["李雷", "李雷"])

        with (tmp_path / "long.mp4").open("wb") as video:
            video.truncate(UPLOAD_BYTES + 1)
        begin_enrolment(page, "Bo", videos=[tmp_path / "long.mp4"])
        expect(page.get_by_role("alert")).to_contain_text("250 MB")

        press(page, "Log out")
        expect(page.get_by_label("Password")).to_be_visible()


def test_the_bell_a_guests_code_and_a_refused_form(browser):
    home = keypad.household()
    set_password(home)
    with keypad.running(home) as door, logged_in(browser, door.daemon) as page:
        page.get_by_role("link", name="Codes").click()
        page.get_by_label("For whom").fill("Cleaner")
        press(page, "Issue a code")
        digits = page.locator("#issued").inner_text().replace(" ", "")
        go(page, "/")
        page.get_by_text("Simulated keypad and bell").click()
        press(page, "Ring the bell")
        expect(page.get_by_text("Someone rang.")).to_be_visible()
        for key in f"{digits}#":
            press(page, key)
        expect(page.locator("#state")).to_have_text("Unlocked")
        expect(page.locator("#recent .good bdi")).to_have_text("Cleaner")

        go(page, "/people/1")
        page.get_by_text("Rename").click()
        page.get_by_label("New name").fill("Ben")
        press(page, "Save the name")
        expect(page.get_by_role("alert")).to_be_focused()
        expect(page.get_by_label("New name")).to_have_value("Ben")

        go(page, "/health")
        press(page, "Play a test sound")
        expect(page.locator("#tested")).to_contain_text("1 2 3")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@chromium_only
@pytest.mark.parametrize(
    ("path", "opens", "confirms"),
    [("/", "Unlock", "Unlock now"), ("/people/1", "Remove…", "Remove and erase")],
)
def test_the_gesture_that_opens_a_dialog_never_confirms_it(browser, path, opens, confirms):
    home = Home()
    set_password(home)
    door = StandInDoor(home)
    with home.store() as store, logged_in(browser, door, has_touch=True, is_mobile=True) as page:
        store.people.add("Ada", enrolment())
        page.clock.install()
        page.goto(path)
        opener, dialog = page.get_by_role("button", name=opens, exact=True), page.locator("dialog")
        confirm = dialog.get_by_text(confirms)
        opener.tap()
        target = middle(confirm)  # the worst case: every later tap lands on the confirmation
        page.keyboard.press("Escape")
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)

        def pause(milliseconds):
            page.clock.run_for(milliseconds)
            assert not door.unlocks and store.people.all()

        for tap in (page.touchscreen.tap, page.mouse.click):
            tap(*middle(opener))
            for gap in (0, 100, 300, 500, 500, 500):
                pause(gap)
                tap(*target)
            assert dialog.is_visible() and confirm.is_disabled()
            page.keyboard.press("Escape")

        page.mouse.click(*middle(opener))
        page.mouse.move(*target)
        page.mouse.down()  # the second press of a double click, held
        pause(2000)
        page.mouse.up()
        assert dialog.is_visible() and confirm.is_disabled()
        page.keyboard.press("Escape")

        for key in ("Enter", "Space"):
            opener.focus()
            for _ in range(4):
                page.keyboard.down(key)  # after the first, these are the repeats of a held key
                pause(900)
            page.keyboard.up(key)
            for _ in range(2):
                page.keyboard.press(key)
                pause(900)
            page.keyboard.press("Escape")

        page.touchscreen.tap(*middle(opener))
        pause(1000)
        page.touchscreen.tap(*target)
        eventually(lambda: door.unlocks or not store.people.all())


def test_enrolment_at_the_door_and_from_files(browser, bundle, tmp_path):
    home, ada, bo = Home(), cast.hopper(bundle), cast.astronaut(bundle)
    set_password(home)
    with staged_door(home) as door, home.store() as store, logged_in(browser, door) as page:
        begin_enrolment(page, "Zoë <b>")
        expect(page.locator("#instruction")).to_have_text("Look straight at the camera")
        press(page, "Cancel")
        expect(page.get_by_role("alert")).to_contain_text("cancelled")
        assert store.people.all() == [] and not door.enrolling

        with door.facing(ada):
            press(page, "Start")
            expect(page.locator("#done h2")).to_be_visible()
        expect(page.locator("#done h2")).to_have_text("Zoë <b> is enrolled")
        assert store.people.get("Zoë <b>").consent == f"Agreed in the console: {CONSENT}"

        photo, speech = tmp_path / "Bö at home.JPG", tmp_path / "digits.wav"
        photo.write_bytes(b"not a photo")
        write_sound(speech, np.concatenate(bo.voice.enrolment()))
        begin_enrolment(page, "Bo", photos=[photo], recordings=[speech])
        expect(page.get_by_role("alert")).to_contain_text("Bö at home.JPG: it is not a photo")
        photo.write_bytes(cv2.imencode(".jpg", bo.photos[0])[1])
        page.locator("[name=photos]").set_input_files(photo)
        page.get_by_label("Guest").check()
        page.get_by_label("Access ends").fill("2099-07-01T18:00")
        press(page, "Start")
        expect(page.locator("#done h2")).to_have_text("Bo is enrolled")
        assert store.people.get("Bo").expires and store.people.get("Bo").consent


@chromium_only
def test_the_owner_vouches_for_a_twin(browser, bundle, tmp_path):
    home, bo = Home(), cast.astronaut(bundle)
    set_password(home)
    photo = tmp_path / "twin.png"
    cv2.imwrite(str(photo), bo.photos[0])
    speech = write_sound(tmp_path / "twin.wav", np.concatenate(bo.voice.enrolment()))
    enrol(home, "Bo", photo, speech)
    with home.store() as store, logged_in(browser, StandInDoor(home)) as page:
        begin_enrolment(page, "Bo's twin", photos=[photo], recordings=[speech])
        expect(page.get_by_role("alert")).to_contain_text("already enrolled as Bo. If it is them, open them")
        page.get_by_label("This is not Bo").check()
        press(page, "Start")
        expect(page.locator("#done h2")).to_have_text("Bo's twin is enrolled")
        assert [event.details["by"] for event in store.log.query("look_alike")] == ["console"] * 2


def begin_enrolment(page, name, **files):
    go(page, "/enrol")
    page.get_by_label("Name").fill(name)
    if files:
        page.get_by_label("From files").check()
    for field, paths in files.items():
        page.locator(f"[name={field}]").set_input_files(paths)
    page.get_by_label("own consent").check()
    press(page, "Start")
