"""Visits, through the whole daemon, in the toy world of support.door."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from doorward.devices.speaker import Speaker
from doorward.door.challenge import Challenge
from doorward.door.visit import VisitController
from doorward.identity.gallery import Template
from doorward.identity.matcher import Matcher
from doorward.media.captured import Frame, Sound
from doorward.speech.utterance import Utterance
from doorward.tools.staging.actor import Actor
from support import door as toy
from support.calibrated import toy_bundle
from support.door import ANNA, BEN, STRANGER, actor


@pytest.fixture
def house():
    return toy.household()


@pytest.fixture
def door(house):
    with toy.running(house) as door:
        yield door


class Scripted(Actor):
    """Says `script(digits)`, where a dot is half a second of quiet."""

    @classmethod
    def saying(cls, script):
        made = cls(actor(ANNA).poses, [], toy.voice(ANNA))
        object.__setattr__(made, "script", script)
        return made

    def reply(self, digits):
        gap = np.zeros(toy.RATE // 2, np.float32)
        return np.concatenate(
            [gap if part == "." else np.pad(self.voice.say(part), 800) for part in self.script(digits)]
        )


def test_a_resident_gets_in_once_and_the_log_says_why(door, house):
    outcome = door.visit(actor(ANNA))
    assert (outcome.granted, outcome.prompts, door.moves()) == (True, 1, [True, False])
    assert 0 < outcome.last_digit_to_pin < 0.35
    with house.store() as store:
        assert [event.kind for event in store.log.query()][:3] == ["locked", "granted", "unlocked"]
        (grant,) = store.log.query(kind="granted")
        assert not store.log.query(kind="prompt")
    assert grant.person == "Anna"
    assert grant.details["fused_score"] > grant.details["fused_threshold"]


@pytest.mark.parametrize(
    ("visitor", "reason"),
    [
        (actor(STRANGER, speaks_as=ANNA), "unknown face"),
        (actor(ANNA, speaks_as=STRANGER), "voice does not match"),
        (actor(ANNA, speaks_as=BEN), "voice does not match"),
        (replace(actor(ANNA), recording="5588"), "not the digits"),
        (replace(actor(ANNA), recording="0123456789"), "not the digits"),
        (Scripted.saying(lambda digits: "7" + digits), "not the digits"),
        (Scripted.saying(lambda digits: digits[:3]), "not the digits"),
        (replace(actor(ANNA), poses=actor(ANNA).poses[:1]), "not look live"),
        (actor(ANNA, side=20), "come closer"),
    ],
)
def test_impostors_stay_out(door, visitor, reason):
    outcome = door.visit(visitor, 1)
    assert reason in outcome.reason
    assert door.moves() == []


def test_the_door_does_not_hear_its_own_prompt(door):
    assert door.visit(replace(actor(ANNA), voice=None), 1).reason == "no reply was heard"


def test_digits_may_come_with_pauses(door):
    assert door.visit(Scripted.saying(lambda digits: ".".join(digits)), 1).granted


def test_a_gap_in_the_reply_denies_it():
    events, speaker, hiss = [], Speaker(lambda: 0.0), np.zeros(1600, np.float32)
    anna = Template("Anna", toy.VECTORS[[ANNA]], toy.VECTORS[[ANNA]])
    policy = Mock(matcher=Matcher(toy_bundle(), [anna]), barred=lambda _: None, wait_seconds=lambda _: 0)
    policy.standing_seconds.return_value = 0
    controller = VisitController(toy.models(), policy, speaker, pytest.fail, events.append, 6)
    for now in np.arange(12) / 10:
        controller.step(now, Frame(actor(ANNA).frame(), now), [Sound(hiss, now, after_gap=now > 1)])
    assert [event.kind for event in events] == ["prompt", "denied"]
    assert events[1].reason == "part of the reply was lost"


def test_sound_without_a_digit_neither_uses_up_the_prompt_nor_extends_it():
    listener = Mock(ended=True, digit_count=0, finish=lambda: Utterance(speech_seconds=1))
    challenge = Challenge(listener, Mock(verdict=lambda *_: Mock(delay=0.0)), reply_seconds=3)
    replies = [challenge.hear(Sound(np.zeros(toy.RATE, np.float32), second), 0) for second in range(3)]
    assert replies[:2] == [None, None] and not replies[2].right_digits


@pytest.mark.parametrize(("lag", "opens"), [(1.0, True), (9.0, False)])
def test_the_door_waits_for_a_lagging_camera_but_not_for_long(door, monkeypatch, lag, opens):
    delays = set()

    def verdict(mouth, _start, end, _speech, usual_delay):
        delays.add(usual_delay)
        live = mouth.seen[-1][0] >= end + lag
        return Mock(live=live, pending=not live, delay=lag, sync=1.0, texture=1.0, motion=1.0, reason=None)

    monkeypatch.setattr(toy.FakeLiveness, "verdict", verdict)
    door.stage.enter(actor(ANNA))
    assert door.until("granted" if opens else "denied")
    assert door.stage.clock() - door.stage.reply_end == pytest.approx(min(lag, 2), abs=0.4)
    assert door.moves() == [True] * opens
    assert delays == {0.0}
    door.stage.leave()
    door.stage.wait(5)
    door.stage.enter(actor(BEN))
    assert door.stage.wait(30, lambda: lag in delays), "the next reply is judged near the same lag"


def test_a_prompt_is_good_for_one_attempt(door):
    first = []

    def late(digits):
        first.append(digits)
        return "5588" if len(first) == 1 else "9" * (digits == first[0]) + first[0]

    outcome = door.visit(Scripted.saying(late), 2)
    assert (outcome.prompts, outcome.granted) == (2, False)


def test_a_weak_voice_is_asked_for_a_second_string_and_the_bar_stays(door, house):
    toy.enrol(
        house, "Cleo", 5, voice_vector=0.4 * toy.VECTORS[5] + np.sqrt(0.84, dtype="f") * toy.VECTORS[60]
    )
    outcome = door.visit(actor(5), 2)
    assert (len(door.of("prompt")), len(door.of("denied"))) == (2, 1)
    assert not outcome.granted
    assert door.of("denied")[0].details.speech_seconds > 2


def test_a_second_string_can_carry_a_weak_first_one(door, house):
    toy.enrol(house, "Cleo", 5, voice_vector=0.4 * toy.VECTORS[5] + np.sqrt(0.84, dtype="f") * toy.VECTORS[6])
    door.stage.enter(actor(5))
    assert door.until("prompt")
    door.stage.enter(actor(5, speaks_as=6))
    assert door.until("granted")
    assert (len(door.of("prompt")), door.of("denied")) == (2, [])


def test_staying_in_view_opens_once_and_coming_back_opens_again(door):
    door.stage.enter(actor(ANNA))
    assert door.until("granted")
    door.stage.wait(20)
    door.stage.leave()
    door.stage.wait(1.5)  # long enough to lose the track
    door.stage.enter(actor(ANNA))
    door.stage.wait(10)
    assert len(door.of("prompt")) == len(door.of("unlocked")) == 1
    door.stage.leave()
    door.stage.wait(5)
    assert door.visit(actor(ANNA)).granted


def test_a_glimpse_of_a_resident_is_not_prompted(door):
    door.stage.enter(actor(ANNA))
    door.stage.wait(0.25)  # a claim takes three looks
    door.stage.leave()
    door.stage.wait(3)
    assert door.of("prompt", "advice", "stranger") == []


def test_a_nearer_stranger_does_not_keep_a_resident_out(door):
    assert door.visit(actor(ANNA, beside=STRANGER)).granted


def test_a_photo_beside_a_talking_stranger_is_not_mixed_with_them(door):
    assert not door.visit(actor(STRANGER, speaks_as=ANNA, beside=ANNA), 1).granted
    assert door.of("denied")[0].details.live is False


@pytest.mark.parametrize(("after", "reason"), [(actor(STRANGER), "face changed"), (None, "left the view")])
def test_the_prompted_face_must_stay(door, after, reason):
    door.stage.enter(actor(ANNA))
    assert door.until("prompt")
    door.stage.enter(after or replace(actor(ANNA), poses=[toy.scene()]))  # the right reply is still coming
    door.stage.wait(12)
    assert reason in door.of("denied")[0].reason
    assert door.moves() == []


def test_failed_replies_count_and_the_delay_survives_a_restart(house):
    replay = replace(actor(ANNA), recording="5858585")
    with toy.running(house) as door:
        assert [door.visit(replay).prompts for _ in range(2)] == [3, 2]
        assert "too many prompts" in door.visit(actor(ANNA)).reason
        assert door.visit(actor(BEN)).granted
    with toy.running(house) as door:
        assert "too many prompts" in door.visit(actor(ANNA)).reason
        door.stage.wait(30)
        assert door.visit(actor(ANNA)).granted
    with house.store() as store:
        assert store.people.get("Anna").prompts == 0


def test_strangers_lock_nobody_out(door):
    for _ in range(7):
        door.visit(actor(STRANGER))
    assert door.visit(actor(ANNA)).granted


@pytest.mark.parametrize("change", ["suspend", "remove"])
def test_a_change_during_the_prompt_applies_to_it(door, house, change):
    door.stage.enter(actor(ANNA))
    assert door.until("prompt")
    with house.store() as store:
        getattr(store.people, change)("Anna")
    door.stage.wait(15)
    assert (len(door.of("prompt")), door.moves()) == (1, [])


def test_a_suspended_resident_gets_no_prompt_until_resumed(door, house):
    with house.store() as store:
        store.people.suspend("Anna")
        door.stage.enter(actor(ANNA))
        door.stage.wait(5)
        assert [event.reason for event in door.of("prompt", "denied")] == ["access is suspended"]
        store.people.resume("Anna")
    assert door.until("granted")


def test_an_enrolment_applies_at_once(door, house):
    assert not door.visit(actor(STRANGER)).granted
    toy.enrol(house, "Cleo", STRANGER)
    assert door.visit(actor(STRANGER)).granted


IMPOSTORS = [
    None,
    actor(STRANGER, speaks_as=ANNA),
    actor(ANNA, speaks_as=STRANGER),
    actor(ANNA, speaks_as=STRANGER, beside=BEN),
    replace(actor(ANNA), recording="5588"),
]


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(IMPOSTORS), st.sampled_from(["", "", "camera", "microphone"]), st.floats(0.1, 7)
        ),
        min_size=3,
        max_size=6,
    )
)
def test_no_order_of_impostors_and_lost_sensors_opens(door, house, script):
    with house.store() as store:
        store.people.clear_prompts("Anna")
    for visitor, unplugged, seconds in script:
        door.stage.enter(visitor) if visitor else door.stage.leave()
        door.stage.unplugged = {unplugged}
        door.stage.wait(seconds)
    assert door.moves() == []
    assert door.daemon.health()["recognition"] is None
