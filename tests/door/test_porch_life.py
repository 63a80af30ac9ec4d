"""People who pass, linger, mumble or hide, before the controller alone, on a clock that the test moves."""

import numpy as np
import pytest

from doorward.daemon.stored_policy import StoredPolicy
from doorward.door.visit import VisitController
from doorward.media.captured import Frame, Sound
from doorward.speech.advice import SpeechAdvice
from doorward.vision.advice import Advice
from support import door as toy
from support.door import ANNA, RATE, STRANGER, scene

STEP = 0.1


class Porch:
    """It is the controller's announcer too: a silent one, which notes what it is asked to say."""

    spoken, quiet_since = None, 0.0

    def __init__(self, home, store):
        self.now, self.events, self.said, self.noise = 0.0, [], [], 0.0
        self.policy = StoredPolicy(home, store, home.settings(), lambda: self.now)
        self.controller = VisitController(
            toy.models(), self.policy, self, lambda *_: True, self.events.append, 6
        )
        self.random = np.random.default_rng(0)
        self.show(1)

    def say(self, words):
        self.said.append([word for word in words if not word.isdigit()])
        self.quiet_since = self.now

    def show(self, seconds, picture=lambda _: scene(), sound=()):
        length = round(STEP * RATE)
        for step in range(round(seconds / STEP)):
            samples = self.random.normal(0, self.noise, length).astype(np.float32)
            part = sound[step * length : (step + 1) * length]
            samples[: len(part)] += part
            heard, self.now = Sound(samples, self.now), self.now + STEP
            self.controller.step(self.now, Frame(picture(step * STEP), self.now), [heard])

    def stand(self, seconds, side=40):
        self.show(seconds, lambda _: scene((ANNA, 20, side, 0)))

    def answer(self, voice=ANNA, digits=None, gain=1.0, moving=True, others=()):
        """Wait for a prompt, reply, and stand there until it has been judged."""

        def picture(time):
            return scene((ANNA, 20, 40, round(time / STEP) % 2 * moving), *others)

        for _ in range(40):
            if not self.controller.prompt:
                self.show(STEP, picture)
        speech = np.pad(gain * toy.voice(voice).say(digits or self.controller.prompt), (3200, 0))
        self.show(len(speech) / RATE + STEP, picture, speech)
        while self.controller.prompt:
            self.show(STEP, picture)

    def of(self, *kinds):
        return [event for event in self.events if event.kind in kinds]


@pytest.fixture
def porch():
    home = toy.household()
    with home.store() as store:
        yield Porch(home, store)


def figure(sway):
    """A dark shape without a face."""

    def picture(time):
        grey, left = scene(), 50 + round(sway * np.sin(4 * time))
        grey[20:, left : left + 50] = 120
        return grey

    return picture


def test_a_resident_who_faces_the_door_is_prompted_within_half_a_second(porch):
    porch.stand(0.6)  # the first frame may fall between two searches
    assert porch.said == [["say"]]


def test_walking_past_is_never_prompted(porch):
    for _ in range(8):
        porch.show(1.1, lambda time: scene((ANNA, round(110 * time), 40, 0)))
        porch.show(4)
    assert porch.events == porch.said == []
    porch.answer()
    assert porch.of("granted")


def test_a_gardener_who_keeps_looking_at_the_door_is_left_alone_and_never_waits(porch):
    for _ in range(40):
        porch.stand(2)
        porch.show(4.5)
    assert len(porch.of("prompt")) == 3
    porch.answer()
    assert porch.of("granted") and porch.policy.standing_seconds("Anna") == 0


def test_the_door_stops_talking_to_someone_who_does_not_answer_until_they_step_up(porch):
    porch.stand(120)
    assert porch.said == [["say"], ["again"]]
    porch.stand(1, side=52)
    assert porch.said[2:] == [["say"]]


def test_talk_is_not_a_failed_reply_and_wrong_digits_are(porch):
    for _ in range(6):
        porch.answer(digits="2")
        porch.show(4.5)
    assert porch.policy.wait_seconds("Anna") == 0
    for _ in range(5):
        porch.answer(digits="5858585")
        porch.show(4.5)
    assert porch.policy.wait_seconds("Anna") > 0


@pytest.mark.parametrize("fault", [{"voice": STRANGER}, {"digits": "5858585"}, {"moving": False}])
def test_the_visitor_hears_the_same_whichever_check_failed(porch, fault):
    for _ in range(3):
        porch.answer(**fault)
    assert porch.said == [["say"], ["again"], ["again"], ["sorry"]]
    assert len(porch.of("denied")) == 3


def test_a_reply_with_the_right_digits_is_pooled_with_the_next(porch):
    porch.answer(moving=False)
    porch.answer()
    (first,), (second,) = porch.of("denied"), porch.of("granted")
    assert second.details.speech_seconds == pytest.approx(2 * first.details.speech_seconds, rel=0.1)
    assert len(second.sighting.voices) == 2 and first.sighting.voices is None


def test_nothing_is_pooled_across_a_pause_or_with_a_clearly_other_voice(porch):
    porch.answer(moving=False)
    porch.show(4.5)
    porch.answer(voice=STRANGER)
    assert porch.of("denied")[1].details.speech_seconds < 1.5
    porch.answer()
    assert porch.of("granted")[0].details.speech_seconds < 1.5


def test_noise_is_named_before_the_next_prompt(porch):
    porch.noise = 0.003
    porch.stand(8)
    assert porch.said[1] == ["noisy", "again"]
    assert porch.of("denied")[0].details.advice is SpeechAdvice.NOISY


def test_two_people_are_asked_to_take_turns(porch):
    porch.answer(voice=STRANGER, others=[(STRANGER, 100, 40, 0)])
    porch.stand(1)
    assert porch.said[1] == ["alone", "again"]


def test_a_face_that_is_never_good_enough_leaves_one_event(porch):
    porch.stand(50, side=20)
    (event,) = porch.of("unjudged")
    assert (event.details.advice, porch.said) == (Advice.TOO_FAR, [["closer"]])


def test_a_figure_without_a_face_leaves_one_event_for_each_visit(porch):
    for _ in range(2):
        porch.show(40, figure(sway=3))
        porch.show(5)
    assert [event.details.advice for event in porch.of("unjudged")] == [Advice.OUT_OF_VIEW] * 2
    assert porch.said == [["uncover"]]


def test_a_parcel_a_passer_by_or_a_change_of_light_leaves_no_event(porch):
    porch.show(15, figure(sway=0))
    porch.show(15, lambda time: np.roll(figure(0)(0), round(100 * time), axis=1))
    porch.show(15, lambda time: scene() + np.uint8(40 + 30 * np.sin(time)))
    assert porch.events == []
