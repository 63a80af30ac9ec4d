"""In the toy bundle a cosine of 0.5 is a floor, and each 0.115 above it is a factor of ten."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.identity.gallery import Template
from doorward.identity.learning import Lesson, adapted, clear_lesson, confirmed_lesson
from doorward.identity.matcher import Matcher
from support.calibrated import near, toy_bundle

ADA, BEN = np.eye(64, dtype=np.float32)[:2]


def person(name, vector):
    return Template(name, np.stack([vector] * 3), np.stack([vector * 4] * 2))


def visit(face, voice, seed=0):
    random = np.random.default_rng(seed)
    return near(ADA, face, random)[None], near(ADA, voice, random)[None] * 2


@pytest.fixture(scope="module")
def enrolled():
    return Matcher(toy_bundle(), [person("Ada", ADA), person("Ben", BEN)])


def test_a_clear_visit_keeps_its_seconds_of_speech(enrolled):
    lesson = clear_lesson(enrolled, "Ada", *visit(0.9, 0.9))
    assert np.linalg.norm([lesson.face, lesson.voice], axis=1) == pytest.approx([1, 2])
    assert clear_lesson(enrolled, "Ben", *visit(0.9, 0.9)) is None


@pytest.mark.parametrize("cosines", [(1.0, 0.58), (0.58, 1.0)])
def test_a_perfect_trait_does_not_carry_a_narrow_one(enrolled, cosines):
    assert enrolled.decide(*visit(*cosines), 2.0).identity == "Ada"
    assert clear_lesson(enrolled, "Ada", *visit(*cosines)) is None


def test_nothing_is_learned_between_twins():
    twin = Template("Twin", near(ADA, 0.95, np.random.default_rng(1))[None], BEN[None])
    matcher = Matcher(toy_bundle(), [person("Ada", ADA), twin])
    assert matcher.decide(*visit(0.99, 0.99), 2.0).identity == "Ada"
    assert clear_lesson(matcher, "Ada", *visit(0.99, 0.99)) is None


def test_a_confirmation_teaches_only_what_could_be_theirs(enrolled):
    assert confirmed_lesson(enrolled, "Ada", *visit(0.45, 0.45)).voice is not None
    assert confirmed_lesson(enrolled, "Ada", *visit(0.9, 0.1)).voice is None
    assert confirmed_lesson(enrolled, "Ada", *visit(0.1, 0.9)) is None
    assert confirmed_lesson(enrolled, "Ada", 0.6 * ADA + 0.8 * BEN, None) is None
    assert confirmed_lesson(enrolled, "Ada", ADA * np.nan, None) is None


@given(st.integers(0, 1000), st.integers(1, 8), st.integers(1, 5), st.floats(0.5, 30))
def test_lessons_never_replace_or_outweigh_the_enrolment(seed, count, samples, seconds):
    random = np.random.default_rng(seed)
    template = Template("Ada", *random.normal(size=(2, samples, 64)).astype(np.float32))
    result = adapted(template, [Lesson(BEN, BEN * seconds)] * count)
    for before, after in ((template.faces, result.faces), (template.voices, result.voices)):
        np.testing.assert_array_equal(after[:samples], before)
        assert np.linalg.norm(after[samples:], axis=1).sum() <= np.linalg.norm(before.sum(axis=0)) * 1.0001
    assert np.linalg.norm(result.voices[samples:], axis=1).max() <= seconds * 1.0001
