"""The shipped models on real recordings."""

import tracemalloc
from random import Random

import numpy as np
import pytest

from doorward.media.sound import read_sound
from doorward.speech.advice import SpeechAdvice
from doorward.speech.listener import MAX_SECONDS, Listener
from doorward.speech.sinc import RATE
from doorward.tools.staging import cast

SPEAKERS = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")


@pytest.fixture
def listener(bundle):
    return Listener.of(bundle)


@pytest.fixture(scope="module")
def say(samples):
    def say(digits, speaker="jackson", take=0, pause=0.15):
        clips = [read_sound(samples / "digits" / speaker / f"{digit}_{take}.wav") for digit in digits]
        return np.concatenate([np.pad(clip, (int(pause * RATE), 0)) for clip in clips])

    return say


def until_ended(listener, sound, prompt=None):
    """Seconds from the end of `sound` to the end of speech."""
    listener.reset()
    if prompt:
        listener.expect(prompt)
    stream = np.pad(sound, (0, 5 * RATE))
    for start in range(0, len(stream), 320):
        listener.feed(stream[start : start + 320])
        if listener.ended:
            return (start + 320 - len(sound)) / RATE
    return None


def test_right_digits_pass_and_near_misses_do_not(listener, say):
    random, right, wrong = Random(0), [], []
    for speaker in SPEAKERS:
        for take in (0, 10, 20, 30, 40, 49):
            a, b, c, d, other = random.sample("0123456789", 5)
            heard = listener.hear(say(a + b + c + d, speaker, take))
            right.append(heard.says(a + b + c + d))
            wrong += map(heard.says, (a + other + c + d, b + a + c + d, a + b + c + d + other, a + b + d))
    assert np.mean(right) >= 0.85  # the model card has the measured rate
    assert np.mean(wrong) <= 0.05


def test_speakers_are_told_apart_across_sessions(listener, samples):
    def embed(folder, pattern):
        return [listener.hear(read_sound(path)).embedding for path in sorted(folder.glob(pattern))]

    folders = sorted((samples / "speech").iterdir())
    gallery = np.array([np.mean(embed(folder, "enroll_*"), axis=0) for folder in folders])
    found = [
        np.argmax(gallery @ v) == n for n, folder in enumerate(folders) for v in embed(folder, "probe_*")
    ]
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 1000,
        lambda x: x + 0.3,
        lambda x: np.pad(x, (20 * RATE, 0)),
        lambda x: x.astype(np.float64),
    ],
    ids=["very quiet", "DC offset", "long leading silence", "float64"],
)
def test_awkward_input_is_heard_alike(listener, say, change):
    plain, changed = listener.hear(say("4719")), listener.hear(change(say("4719")))
    assert changed.says("4719") and changed.advice is None
    assert plain.embedding @ changed.embedding > 0.9


def test_a_stream_gives_what_the_whole_recording_does(listener, say):
    sound = np.pad(say("4719"), (6 * RATE, 0))
    whole = listener.hear(sound)
    until_ended(listener, sound)
    streamed = listener.finish()
    assert streamed.says("4719") and whole.embedding @ streamed.embedding > 0.9
    assert streamed.start == pytest.approx(6.15, abs=0.15)
    assert streamed.end == pytest.approx(len(sound) / RATE, abs=0.25)
    assert len(streamed.loudness) == round(100 * (streamed.end - streamed.start))


def test_the_prompt_ends_at_once_despite_long_pauses_within_it(listener, say):
    assert -0.15 < until_ended(listener, say("4719", pause=3.0), "4719") < 0.26
    assert listener.finish().says("4719")


@pytest.mark.parametrize("gap", [0.0, 0.3, 1.2])
def test_okay_before_the_digits_is_no_part_of_the_reply(listener, say, gap):
    plain, okay = listener.hear(say("4719")), np.pad(cast.okay(), (0, int(gap * RATE)))
    assert until_ended(listener, np.concatenate([okay, say("4719")]), "4719") < 0.26
    heard = listener.finish()
    assert heard.says("4719") and heard.start == pytest.approx(len(okay) / RATE + plain.start, abs=0.15)
    assert heard.embedding @ plain.embedding > 0.9
    assert not listener.hear(okay, "4719").has_digits


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_a_recording_beside_the_digits_does_not_lend_them_its_voice(listener, say, order):
    words = np.tile(np.pad(cast.okay(), 800), 8)
    theirs, own = listener.hear(words).embedding, listener.hear(say("4719")).embedding
    heard = listener.hear(np.concatenate([words, np.pad(say("4719"), 3200)][::order]), "4719")
    assert heard.says("4719") and heard.embedding @ own > 0.8 > heard.embedding @ theirs


@pytest.mark.parametrize("digits", ["24719", "04719", "47819", "47192", "44719"])
def test_one_digit_more_does_not_pass_even_after_okay(listener, say, digits):
    for lead in (np.zeros(0), cast.okay()):
        until_ended(listener, np.concatenate([lead, say(digits, pause=0.05)]), "4719")
        assert not listener.finish().says("4719")


def test_other_digits_are_waited_for(listener, say):
    assert 1.2 < until_ended(listener, say("258"), "4719") < 1.7
    assert 3.7 < until_ended(listener, say("471"), "4719") < 4.3
    assert not listener.finish().says("4719")
    listener.feed(say("9"))
    assert listener.speaking and not listener.ended
    assert listener.finish().says("4719")


@pytest.mark.parametrize("pause", [0.05, 0.8])
@pytest.mark.parametrize("prompt", ["0123", "6789", "1358"])
def test_a_recital_of_all_digits_never_passes(listener, say, prompt, pause):
    assert until_ended(listener, say("0123456789", pause=pause), prompt) > 0
    assert not listener.finish().says(prompt)


@pytest.mark.parametrize(
    "sound",
    [
        np.zeros(0),
        np.zeros(100),
        np.zeros(3 * RATE),
        np.full(RATE, 0.5),
        np.full(RATE, np.nan),
        np.random.default_rng(0).normal(0, 0.1, 3 * RATE),
        np.sin(np.arange(3 * RATE) * 0.2),
    ],
    ids=["empty", "a blip", "silence", "DC", "NaN", "hiss", "a tone"],
)
def test_without_speech_there_is_no_embedding(listener, sound):
    heard = listener.hear(sound)
    assert heard.embedding is None and heard.advice == SpeechAdvice.NO_SPEECH and not heard.says("4719")


def test_door_noise_says_no_digits_and_does_not_hide_them(listener, say, samples):
    noises, reply = [read_sound(path) for path in sorted((samples / "noise").iterdir())], say("4719")
    heard = [listener.hear(noise) for noise in noises]
    assert sum(each.advice != SpeechAdvice.NO_SPEECH for each in heard) <= len(noises) / 2
    assert sum(each.has_digits for each in heard) <= 1  # only these use up a prompt
    assert not any(each.says(prompt) for each in heard for prompt in ("4719", "0285", "6363"))
    mixed = [reply + noise[: len(reply)] * reply.std() / noise.std() / 3 for noise in noises]
    assert sum(listener.hear(sound).says("4719") for sound in mixed) >= 8


def test_poor_samples_get_advice(listener, say):
    assert listener.hear(say("8", "theo")).advice == SpeechAdvice.TOO_SHORT
    assert listener.hear(np.clip(say("4719") * 30, -1, 1)).advice == SpeechAdvice.CLIPPED
    assert listener.hear(say("4719") / np.abs(say("4719")).max()).advice is None


@pytest.mark.parametrize("prompt", ["", "47x9", "٤٧١٩"])
def test_what_is_not_digits_is_never_said(listener, say, prompt):
    assert not listener.hear(say("4719")).says(prompt)


def test_endless_talk_is_cut_off(listener, say):
    assert until_ended(listener, np.resize(say("4719"), (MAX_SECONDS + 5) * RATE), "2583") < 0
    assert listener.finish().advice == SpeechAdvice.TOO_LONG


def test_endless_quiet_takes_no_memory(listener):
    second = np.random.default_rng(0).normal(0, 1e-3, RATE).astype(np.float32)
    tracemalloc.start()
    for _ in range(300):
        listener.feed(second)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 2e6 and not listener.speaking
