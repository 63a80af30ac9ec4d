from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorward.errors import BundleError
from doorward.speech import digits, prompts
from doorward.speech.encoder import VoiceEncoder, waveform_windows
from doorward.speech.scanner import STEP, DigitScanner
from doorward.speech.silence import squeeze
from doorward.speech.sinc import FrontEnd, log_energy
from doorward.speech.stream_buffer import StreamBuffer

seeds = st.integers(0, 2**32 - 1)


def pieces(values, cuts):
    return np.split(values, sorted(cuts))


def any_bank(rng):
    half = rng.normal(size=(200, 8))
    return np.concatenate([half, half[::-1] * np.repeat([1, -1], 4)])


@given(seeds)
def test_the_front_end_is_the_plain_convolution(seed):
    rng = np.random.default_rng(seed)
    bank, samples = any_bank(rng), np.pad(rng.normal(size=999), (1, 0)).astype(np.float32)
    outputs = np.stack([np.correlate(np.pad(samples, (240, 0)), taps)[::80] for taps in bank.T], axis=1)
    power = outputs[:, :4] ** 2 + outputs[:, 4:] ** 2
    wanted = [[1, 3, 3, 1] @ power[n : n + 4] for n in (0, 2, 4, 6)]
    np.testing.assert_allclose(FrontEnd(bank).feed(samples), wanted, rtol=1e-3)


def test_a_bank_of_other_filters_is_refused():
    with pytest.raises(BundleError, match="cosine and sine"):
        FrontEnd(np.random.default_rng(0).normal(size=(400, 8)))


@given(seeds, st.lists(st.integers(0, 4000), max_size=12))
def test_the_front_end_does_not_depend_on_block_sizes(seed, cuts):
    rng = np.random.default_rng(seed)
    bank, samples = any_bank(rng), rng.normal(size=4000).astype(np.float32)
    front = FrontEnd(bank)
    streamed = np.concatenate([front.feed(block) for block in pieces(samples, cuts)])
    assert streamed.shape == (23, 4)
    np.testing.assert_allclose(streamed, FrontEnd(bank).feed(samples), rtol=1e-3)


def test_log_energy_ignores_the_level_and_survives_silence():
    power = np.random.default_rng(0).random((20, 8), np.float32)
    np.testing.assert_allclose(log_energy(power * np.float32(1e-9)), log_energy(power), atol=1e-4)
    assert np.isfinite(log_energy(power * 0)).all()


@given(seeds, st.integers(1, 5), st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_regret_equals_a_search_of_every_path(seed, steps, labels):
    logits = np.random.default_rng(seed).normal(size=(steps, 3)).clip(-2, 2)
    scores = [
        logits[range(steps), path].sum()
        for path in product(range(3), repeat=steps)
        if [label for label, _ in groupby(path) if label] == labels
    ]
    expected = logits.max(axis=1).sum() - max(scores, default=-np.inf)
    assert digits.excess_path_cost(logits, labels) == pytest.approx(expected)


def rows_for(*classes):
    rows = np.zeros((5 * len(classes) + 5, digits.OUTPUTS), np.float32)
    rows[:, digits.BLANK] = 15
    for n, label in enumerate(classes):
        rows[5 * n + 3, label] = 30
    return rows


def test_only_the_spoken_digits_in_their_order_leave_no_doubt():
    rows = rows_for(*(digits.ZERO + digit for digit in (4, 7, 7, 9)))
    assert digits.prompt_cost(rows, "4779") == 0
    assert digits.count_digits(rows) == 4
    # A word scores 30, a blank 10 or 14, and all else 0. Leaving a word out costs 20, and making one up 14.
    costs = {"479": 20, "779": 20, "47790": 14, "4719": 30, "7479": 30}
    assert {wrong: digits.prompt_cost(rows, wrong) for wrong in costs} == costs


def test_a_faint_digit_can_neither_be_overlooked_nor_be_counted_on():
    rows = rows_for(*(digits.ZERO + digit for digit in (4, 7, 1, 9)))
    rows[18, digits.ZERO + 9] = rows[18, digits.BLANK] + 2
    assert digits.prompt_cost(rows, "471") == 7 and digits.prompt_cost(rows, "4719") == 0
    rows[18, digits.ZERO + 9] = rows[18, digits.BLANK] - 8
    assert digits.prompt_cost(rows, "471") == 0 and digits.prompt_cost(rows, "4719") == 7


def test_oh_is_a_zero_and_other_words_are_not_overlooked():
    assert digits.prompt_cost(rows_for(digits.OH, digits.ZERO + 1), "01") == 0
    assert digits.prompt_cost(rows_for(digits.OTHER, digits.ZERO, digits.ZERO + 1), "01") == 15


@given(st.integers(1, 700), st.lists(st.integers(0, 700), max_size=8))
def test_the_scanner_gives_each_step_its_own_row(frames, cuts):
    """The network here reports which of two bands is louder, so a misplaced row shows."""
    bits = np.random.default_rng(frames).random(-(-frames // STEP)) < 0.5
    power = np.repeat(np.where(bits[:, None], [2, 1], [1, 2]), STEP, axis=0)[:frames].astype(np.float32)
    buffer, scanner = (
        StreamBuffer(2),
        DigitScanner(lambda energy: energy[::STEP, :1] - energy[::STEP, 1:], 192, 1),
    )
    for block in pieces(power, cuts):
        buffer.write(block)
        scanner.scan(buffer)
    assert (scanner.rows.read()[:, 0] > 0).tolist() == bits.tolist()


@given(st.integers(1, 120), st.lists(st.integers(0, 120), max_size=6))
def test_streamed_windows_give_the_same_embedding(frames, cuts):
    power = np.random.default_rng(frames).random((frames, 4), np.float32)
    encoder = VoiceEncoder(
        lambda energy: energy.max(axis=0) + energy[0], {"kind": "sinc_energy", "frames": 20}
    )
    *early, last = pieces(power, cuts)
    for block in early:
        encoder.add(block)
    np.testing.assert_allclose(encoder.embedding(last), encoder.embed(power), atol=1e-5)


def test_a_waveform_network_gets_full_windows_that_peak_at_one():
    seen = []
    encoder = VoiceEncoder(lambda x: seen.append(x) or np.ones(3), {"kind": "waveform", "samples": 1000})
    samples = np.random.default_rng(0).normal(0.2, 0.01, 160 * 20)
    encoder.embed(samples.reshape(-1, 160))
    assert [(x.shape, round(float(np.abs(x).max()), 3)) for x in seen] == [((1000,), 1)] * 3
    assert waveform_windows(samples[:10], 1000).shape == (1, 1000)


def test_an_unknown_input_kind_is_named():
    with pytest.raises(BundleError, match="mfcc"):
        VoiceEncoder(np.asarray, {"kind": "mfcc"})


def test_a_tape_keeps_its_numbers_after_forgetting():
    buffer = StreamBuffer()
    buffer.write(np.arange(10))
    buffer.forget(6)
    buffer.write(np.arange(8, 30), at=8)
    assert (buffer.first, buffer.end, buffer.read(0, 9).tolist()) == (6, 30, [6, 7, 8])


def test_squeeze_keeps_the_sound_and_a_margin():
    sound = np.random.default_rng(0).normal(size=8000).astype(np.float32)
    assert len(squeeze(np.pad(sound, 32000) + 0.3)) == 8000 + 2 * 1280
    assert len(squeeze(np.zeros(8000, np.float32))) == len(squeeze(sound[:5])) == 0


def test_prompts_vary_and_are_never_part_of_a_recital():
    drawn = {prompts.draw() for _ in range(3000)}
    assert len(drawn) > 2000
    assert not any(prompt in "01234567890 09876543210" or len(prompt) != 4 for prompt in drawn)


@given(st.integers(0, 9), st.sampled_from([1, -1]), st.integers(0, 3), st.sampled_from("0123456789"))
def test_counting_with_one_digit_misheard_missed_or_added_is_a_run(first, step, place, other):
    counted = "".join(str((first + n * step) % 10) for n in range(5))
    for middle, rest in ((other, place + 1), ("", place + 1), (other, place)):
        assert prompts.is_run((counted[:place] + middle + counted[rest:])[:4])
