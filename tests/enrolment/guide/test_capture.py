"""The guide's own logic, with a scripted person and models that report the script."""

from collections import Counter
from itertools import islice, pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from doorward.enrolment.guide import capture
from doorward.enrolment.guide.capture import GuidedCapture, digit_strings
from doorward.errors import CheckFailed
from doorward.media.captured import Frame, Sound
from doorward.media.sound import RATE
from doorward.speech.advice import SpeechAdvice


class Person:
    """Sensor lease, face finder and listener in one. A frame's pixel is the number of faces in it."""

    def __init__(self, faces=lambda person: 1, says=lambda person: person.prompts[-1], seconds=1.5):
        self._faces, self._says, self._seconds = faces, says, seconds
        self.now, self.prompts, self.fed, self.shown = 0.0, [], 0, []

    def guided(self, least_seconds=5.0):
        run = GuidedCapture(self, self, self, self.shown.append, judge=lambda grey, face: None)
        run.run(least_seconds)
        return run

    def take(self, timeout):
        self.now += 0.1
        return Frame(np.array([[self._faces(self)]]), self.now), [Sound(np.zeros(RATE // 10), self.now)]

    def problems(self):
        return {}

    def prompt(self, digits):
        self.prompts.append(digits)

    def find(self, grey):
        return [SimpleNamespace(box=(1, 2, 3, 4), eye_distance=60)] * grey[0, 0]

    def reset(self):
        self.fed = 0

    def expect(self, digits):
        pass

    def feed(self, samples):
        self.fed += len(samples)

    @property
    def ended(self):
        return self._says(self) is not None and self.fed >= 2 * RATE

    @property
    def speaking(self):
        return self._says(self) is not None and not self.ended

    def finish(self):
        said = self._says(self)
        advice = None if said else SpeechAdvice.NO_SPEECH
        return SimpleNamespace(
            advice=advice, says=lambda d: d == said, samples=said, speech_seconds=self._seconds
        )


def test_any_five_strings_hold_each_digit_twice():
    for _ in range(200):
        strings = list(islice(digit_strings(), 2, 7))
        assert Counter("".join(strings)) == Counter("0123456789" * 2)
        assert all(len(string) == 4 and a != b for string in strings for a, b in pairwise(string))


def test_a_willing_person_gives_every_pose_and_every_digit():
    person = Person()
    run = person.guided()
    assert run.clips == person.prompts and len(run.clips) == 5 and len(run.pictures) == 11
    fractions = [progress.fraction for progress in person.shown]
    assert fractions == sorted(fractions) and fractions[-1] == pytest.approx(0.95)
    assert {progress.instruction for progress in person.shown} >= set(capture.POSES)


def test_a_quick_speaker_is_asked_for_more():
    assert len(Person(seconds=0.75).guided(least_seconds=6).clips) == 8


def test_a_wrong_answer_is_asked_for_again_and_not_kept():
    person = Person(says=lambda person: "0000" if len(person.prompts) == 2 else person.prompts[-1])
    run = person.guided()
    assert person.prompts[1] == person.prompts[2] and len(run.clips) == 5 and "0000" not in run.clips


def test_it_waits_for_a_second_person_to_leave():
    person = Person(faces=lambda person: 2 if person.now < 5 else 1)
    assert {picture[0, 0] for picture in person.guided().pictures} == {1}
    assert "one person at a time, please" in [progress.advice for progress in person.shown]


@pytest.mark.parametrize(
    ("person", "complaint"),
    [
        (Person(faces=lambda person: 0), "no face in view"),
        (Person(says=lambda person: None), "no speech was heard"),
        (Person(says=lambda person: "0000"), "wasn't heard as those digits"),
        (Person(faces=lambda person: 0 if person.prompts else 1), "stay in view"),
        (Person(faces=lambda person: 2 if person.prompts else 1), "alone"),
    ],
)
def test_it_gives_up_with_the_reason(person, complaint):
    with pytest.raises(CheckFailed, match=complaint):
        person.guided()
    assert person.now < 60
