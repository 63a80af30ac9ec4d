import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

import doorward
from doorward import EventKind
from doorward.access.prompt_budget import FREE_FAILURES, Tally
from doorward.daemon.control import protocol
from doorward.daemon.services import services
from doorward.door.events import Event
from doorward.identity.reasons import Reason
from doorward.speech.advice import SpeechAdvice
from doorward.store.home import Home
from doorward.tools.staging import cast
from doorward.vision.advice import Advice
from support import door as toy
from support.console import StandInDoor
from support.twins import write_video
from support.visitors import astronaut, filmed, hopper

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
RATE, FPS = 16_000, 16


def test_a_subscriber_gets_the_daemons_own_events_until_it_stops():
    home, inside = toy.household(), []
    with toy.running(home) as door, services(door.daemon):
        events = doorward.subscribe(home.path)
        door.daemon.subscribe(inside.append)
        assert door.visit(toy.actor(toy.ANNA)).opened
    outside = list(events)
    assert outside == inside and outside[-1].kind is EventKind.STOPPED
    [grant] = [event for event in outside if event.kind is EventKind.GRANTED]
    assert (grant.person, grant.sighting) == ("Anna", None) and grant.details.why is Reason.GRANTED


def test_the_example_follows_the_door():
    with toy.running(toy.household()) as door, services(door.daemon):
        example = subprocess.Popen(
            [sys.executable, EXAMPLES / "follow.py"], stdout=subprocess.PIPE, text=True
        )
        assert example.stdout.readline() == "Following the door\n"
        door.visit(toy.actor(toy.ANNA))
    assert example.communicate(timeout=60)[0] == "Anna was let in\n" and example.returncode == 0


@pytest.mark.parametrize("advice", [*Advice, *SpeechAdvice, None])
def test_details_arrive_with_their_types(advice):
    details = doorward.DecisionDetails(face_score=1.5, live=False, why=Reason.POOR_SAMPLE, advice=advice)
    event = Event(EventKind.DENIED, "a reason", "Anna", details)
    received = msgspec.json.decode(protocol.Happened.of(event).line(), type=protocol.Reply).event()
    assert received == event and received.details.advice is advice


def test_subscribing_needs_a_daemon():
    with pytest.raises(doorward.DeviceError, match="can't reach the daemon"):
        doorward.subscribe()


@pytest.fixture
def stand_in():
    home = Home()
    home.store().close()
    door = StandInDoor(home)
    door.subscribe = lambda listener: door.listeners.append(listener) or door.listeners.clear
    with services(door):
        yield door


def test_closing_ends_a_waiting_loop_and_the_subscription(stand_in):
    events = doorward.subscribe()
    assert stand_in.listeners
    threading.Timer(0.05, events.close).start()
    assert list(events) == []
    toy.eventually(lambda: not stand_in.listeners)


def test_a_reader_that_falls_behind_is_told(stand_in):
    events, got = doorward.subscribe(), []
    [send] = stand_in.listeners
    for number in range(2000):
        send(Event(EventKind.BELL, f"{number} {'.' * 1000}"))
    with pytest.raises(doorward.DeviceError, match="not read in time"):
        got.extend(int(event.reason.split()[0]) for event in events)
    assert got and got == list(range(len(got)))


@pytest.fixture
def gallery():
    cast.enrol(Home(), "Grace", hopper())
    with doorward.Gallery() as gallery:
        yield gallery


def visit(gallery, actor, aloud=False, lose_sound=False, seconds=12):
    """The events up to the first decision. The camera has one buffer, and the door's voice is heard."""
    sound = np.random.default_rng(0).normal(0, 3e-4, (seconds + 10) * RATE).astype(np.float32)
    events, played, reply, begins, picture = [], [], np.zeros(0, np.float32), 0, actor.frame()
    visits = gallery.visits(played.append if aloud else None)
    for end in range(RATE // FPS, seconds * RATE, RATE // FPS):
        start = end - RATE // FPS
        picture[:] = actor.picture(end / RATE, reply, (end - begins) / RATE)
        new = visits.see(picture, end / RATE)
        if not (lose_sound and len(reply) and 0 < start - begins < RATE // 4):
            new += visits.hear(sound[start:end], start / RATE)
        events += new
        if events and events[-1].kind in (EventKind.GRANTED, EventKind.DENIED):
            break
        if any(event.kind is EventKind.PROMPT for event in new):
            prompt, reply = played[-1] if aloud else reply[:0], actor.reply(visits.prompt)
            begins = end + len(prompt) + RATE // 2
            sound[end : end + len(prompt)] += prompt / 2
            sound[begins : begins + len(reply)] += reply
    return events


def tally(gallery):
    return Tally.of(gallery.people()[0])


@pytest.mark.parametrize("aloud", [False, True])
def test_a_resident_is_granted_and_nothing_is_logged(gallery, aloud):
    last = visit(gallery, hopper(), aloud)[-1]
    assert (last.kind, last.person, last.sighting) == (EventKind.GRANTED, "Grace", None)
    with Home().store() as store:
        assert not store.log.query("granted")


def test_another_voice_is_denied_and_spends_the_budget(gallery):
    events = visit(gallery, replace(hopper(), voice=astronaut().voice))
    assert events[-1].kind is EventKind.DENIED and tally(gallery).failures >= 1


def test_lost_sound_denies(gallery):
    assert visit(gallery, hopper(), lose_sound=True)[-1].details.why is Reason.SOUND_LOST


def test_the_doors_budget_holds_whatever_the_callers_clock_says(gallery):
    spent = Tally(FREE_FAILURES + 3, FREE_FAILURES + 3)
    with Home().store() as store:
        store.people.recount_prompts("Grace", spent.onto)
    visits = gallery.visits()
    times = [day * 86_400 + tick / FPS for day in range(2) for tick in range(2 * FPS)]
    events = [event for time in times for event in visits.see(hopper().frame(time), time)]
    assert events[0].details.why is Reason.TOO_MANY_PROMPTS and tally(gallery) == spent
    assert EventKind.PROMPT not in {event.kind for event in events}


def test_a_suspension_applies_at_once(gallery):
    visits = gallery.visits()
    assert subprocess.run([sys.executable, "-m", "doorward", "people", "suspend", "Grace"]).returncode == 0
    events = [
        event for tick in range(2 * FPS) for event in visits.see(hopper().frame(tick / FPS), tick / FPS)
    ]
    assert events[0].details.why is Reason.SUSPENDED and visits.prompt is None


def test_bad_frames_and_sound_are_named(gallery):
    visits, grey, quiet = gallery.visits(), np.zeros((48, 64), np.uint8), np.zeros(320, np.float32)
    assert visits.see(grey, 1) == visits.hear(quiet, 1) == visits.hear(quiet[:0], 1.02) == []
    for call, given, time, words in [
        (visits.see, np.zeros((48, 64, 3), np.uint8), 2, "grey uint8"),
        (visits.see, "door.jpg", 2, "NumPy array"),
        (visits.see, grey, 1, "later than"),
        (visits.see, grey, float("nan"), "finite"),
        (visits.hear, quiet.astype(np.int16), 2, "mono float"),
        (visits.hear, np.zeros(RATE, np.float32), 2, "Cut it up"),
        (visits.hear, quiet, 0.5, "later than"),
    ]:
        with pytest.raises(doorward.InputError, match=words):
            call(given, time)
    assert visits.see(grey[:1, :1], 2) == []


def test_the_example_prompts_a_recording_and_refuses_it(gallery, tmp_path):
    frames, sound = filmed(hopper(), "471902")
    frames, sound = frames[:15] + frames + frames[-15:], np.pad(sound, RATE)
    command = [sys.executable, EXAMPLES / "visit.py", write_video(tmp_path / "a.mov", frames, sound, fps=15)]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    assert [line.split(":")[0] for line in lines[:2]] == ["prompt", "denied"]
