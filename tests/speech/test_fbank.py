"""The filter bank against kaldi-native-fbank, which follows Kaldi's own code."""

import kaldi_native_fbank as kaldi
import numpy as np
import pytest

from doorward.speech.encoder import VoiceEncoder
from doorward.speech.fbank import FilterBank
from doorward.tools.staging import cast
from doorward.tools.staging.actor import DigitVoice


@pytest.fixture(scope="module")
def speech():
    return DigitVoice.read(cast.VOICES / "john").say("47192853") + np.float32(0.01)


def reference(samples, window="povey"):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16_000, (samples * 32768).tolist())
    return np.stack([bank.get_frame(n) for n in range(bank.num_frames_ready)])


@pytest.mark.parametrize("window", ["povey", "hamming"])
def test_it_gives_kaldis_values(speech, window):
    noisy = speech + np.random.default_rng(0).normal(0, 1e-3, len(speech)).astype(np.float32)
    samples = np.concatenate([noisy, np.zeros(1000, np.float32)])
    found = FilterBank({"window": window, "mean": [0]})(samples)
    np.testing.assert_allclose(found, reference(samples, window), atol=0.01)


def test_a_window_is_centred_scaled_and_turned_as_its_entry_says(speech):
    spec = {"kind": "fbank", "frames": 100, "scale": [0.5], "channels_first": True}
    encoder = VoiceEncoder(np.asarray, spec)
    samples = np.random.default_rng(0).normal(0, 1e-3, encoder.size * 160).astype(np.float32)
    samples += speech[: len(samples)]
    wanted = reference(samples)
    found = encoder.prepare(samples.reshape(-1, 160))
    np.testing.assert_allclose(found.T, (wanted - wanted.mean(axis=0)) / 2, atol=0.01)
    assert encoder.prepare(samples.reshape(-1, 160)[:7]).shape == (80, 100)
