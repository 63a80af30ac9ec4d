import shutil
import wave

import keras
import numpy as np
import pytest

from doorward.errors import InputError
from doorward.identity.conditions import split_conditions
from doorward.speech import sinc as edge
from doorward.speech.prompts import WORDS
from doorward_training import checkpoint, digits, sinc, voice
from doorward_training.digits import challenge
from doorward_training.digits.transcripts import text_of, transcribe
from doorward_training.layers import conv
from doorward_training.loop import Budget
from doorward_training.manifest import is_held_out
from doorward_training.sound import mixing, recordings
from doorward_training.sound.blocks import as_image

RNG = np.random.default_rng(0)
SHORTEST = Budget(steps=1)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DOORWARD_CACHE", str(tmp_path / "cache"))


def write_wave(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, edge.RATE, 0, "NONE", ""))
        file.writeframes(recordings.to_pcm(samples).tobytes())


@pytest.fixture
def hums(tmp_path):
    """Three people to train on and two to validate with, who hum each digit at a pitch of their own."""
    names = sorted((f"p{n}" for n in range(60)), key=lambda name: is_held_out(f"hums/{name}", 0.1))
    seconds, lines = np.arange(10_000) / edge.RATE, []
    for n, name in enumerate(names[:3] + names[-2:]):
        for digit, word in enumerate(WORDS):
            hum = np.sign(np.sin(2 * np.pi * (100 + 30 * n + digit) * seconds))
            write_wave(tmp_path / "hums" / name / f"{name}-{word}.wav", hum)
            lines.append(f"{name}-{word} {word}")
    (tmp_path / "hums" / "transcripts.txt").write_text("\n".join(lines))
    return tmp_path / "hums"


def test_training_and_the_door_compute_the_same_features():
    layer, samples = sinc.SincEnergy(), RNG.normal(size=8000).astype(np.float32)
    trained = np.array(sinc.log_energy(layer(samples[None, 80:-80])))[0]
    streamed = edge.FrontEnd(layer.frozen()).feed(samples + 0.5)[2 : 2 + len(trained)]
    np.testing.assert_allclose(edge.log_energy(streamed), trained, atol=1e-3)


def test_each_filter_passes_the_band_between_its_cut_offs():
    layer = sinc.SincConv(bands=20)
    layer.shift.assign(np.full(20, 0.3))
    centres, widths = map(np.array, layer.centres_and_widths())
    response = np.abs(np.fft.rfft(np.array(layer.filters()), edge.RATE, axis=0))
    assert (np.abs(response.argmax(axis=0) - centres) < widths / 2).all()
    assert layer(np.zeros((2, 1000), np.float32)).shape == (2, 750, 20)


def test_noise_is_added_at_the_ratio_asked_for():
    speech, noise = RNG.normal(size=(2, 9000)).astype(np.float32)
    added = np.array(mixing.add_noise(speech, 7 * noise, 10.0)) - speech
    assert speech.var() / added.var() == pytest.approx(10, rel=0.01)


def test_a_damaged_file_is_left_out_and_a_changed_one_read_again(hums, capsys):
    first = next(hums.rglob("*.wav"))
    assert len(recordings.load([hums])) == 50
    first.write_bytes(b"not sound")
    assert len(recordings.load([hums])) == 49
    assert first.name in capsys.readouterr().out


@pytest.mark.parametrize(
    ("listing", "line"),
    [
        ("a/1-2.trans.txt", "take FOUR O'CLOCK"),
        ("etc/x.transcription", "<s> FOUR O'CLOCK </s> (take)"),
        ("etc/PROMPTS", "a/mfc/take FOUR O'CLOCK"),
        ("train/text", "take\tFOUR O'CLOCK"),
        ("a/passage.txt", "Four o'clock!"),
    ],
)
def test_transcripts_are_found(tmp_path, listing, line):
    (tmp_path / listing).parent.mkdir()
    (tmp_path / listing).write_text(line)
    assert text_of(tmp_path / "a" / "take.wav") == ["four", "o'clock"]


def test_words_are_aligned(tmp_path, samples):
    from doorward.media.sound import read_sound

    clips = [read_sound(samples / "digits" / "jackson" / f"{digit}_0.wav") for digit in (7, 1)]
    write_wave(tmp_path / "said" / "a" / "take.wav", np.concatenate(clips))
    (tmp_path / "said" / "transcripts.txt").write_text("take seven one")
    (item,) = transcribe(recordings.load([tmp_path / "said"]))
    assert item.spans[1][0] == pytest.approx(len(clips[0]), abs=0.12 * edge.RATE)


def test_both_networks_train_on_one_learned_bank(hums, tmp_path):
    assert "eer hums" in voice.train([hums], tmp_path / "voice", SHORTEST, batch=16)
    assert "rejected hums-joined" in digits.train(
        [hums], tmp_path / "d", SHORTEST, voice=tmp_path / "voice", batch=5
    )
    speaker, words = checkpoint.load(tmp_path / "voice"), checkpoint.load(tmp_path / "d")
    assert np.array_equal(speaker.arrays["voice_bank"], words.arrays["digits_bank"])
    assert not np.array_equal(speaker.arrays["voice_bank"], sinc.SincEnergy().frozen())
    unseen = voice.held_out(tmp_path / "voice", [hums])
    assert len(set(unseen.people)) == 2
    (door,) = unseen.doors(checkpoint.as_run(speaker.model))
    assert door.replies[1.3].shape == (len(door.speakers), 192 + 5 + 1)


def test_the_voice_recipe_learns_and_fine_tunes(hums, tmp_path):
    first = voice.train([hums], tmp_path / "a", Budget(steps=1), without="learned-bank", batch=16)
    later = voice.train([hums], tmp_path / "b", Budget(steps=25), start=tmp_path / "a", batch=16)
    assert later["loss"] < first["loss"]
    assert np.array_equal(voice.bank_of(tmp_path / "a"), voice.bank_of(tmp_path / "b"))


def test_the_voice_recipe_learns_its_bank(hums, tmp_path):
    voice.train([hums], tmp_path / "a", Budget(steps=2), batch=16)
    assert not np.array_equal(voice.bank_of(tmp_path / "a"), sinc.SincEnergy().frozen())


def test_a_checkpoint_of_another_design_is_fine_tuned_as_it_is(hums, tmp_path):
    energy = keras.Input((160, 64))
    pooled = keras.layers.GlobalAveragePooling2D(keepdims=True)(conv(as_image(energy), 16, 3, 4))
    halves = [conv(pooled, 192, 1, relu=False) for _ in range(2)]
    before = keras.Model(energy, keras.layers.Flatten()(keras.layers.Add()(halves)))
    checkpoint.save(tmp_path / "a", before, {}, {"voice_bank": sinc.SincEnergy().frozen()})
    voice.train([hums], tmp_path / "b", SHORTEST, start=tmp_path / "a", batch=16)
    old, new = before.get_weights()[0], checkpoint.load(tmp_path / "b").model.get_weights()[0]
    assert 0 < np.abs(new - old).max() < 0.01


def test_the_voice_network_is_the_same_in_its_training_form():
    plain, quick = voice.networks.encoder(), voice.networks.encoder(training_frames=voice.networks.FRAMES)
    quick.set_weights(plain.get_weights())
    energy = RNG.normal(size=(2, *plain.input_shape[1:])).astype(np.float32)
    np.testing.assert_allclose(quick(energy), plain(energy), atol=1e-4)


def test_a_warped_bank_hears_a_tone_as_a_higher_one():
    bank, seconds = sinc.SincEnergy().frozen(), np.arange(4000) / edge.RATE
    low, high = (np.sin(2 * np.pi * hertz * seconds).astype(np.float32) for hertz in (2000, 2200))
    assert (
        edge.FrontEnd(sinc.warped(bank, 1.1)).feed(low)[9].argmax()
        == edge.FrontEnd(bank).feed(high)[9].argmax()
    )


def test_too_little_data_is_named(hums, tmp_path):
    (hums / "transcripts.txt").unlink()
    with pytest.raises(InputError, match="no transcribed recording says zero"):
        digits.train([hums], tmp_path / "run", SHORTEST)
    with pytest.raises(InputError, match="two speakers"):
        voice.train([next(hums.iterdir())], tmp_path / "run", SHORTEST)


def test_the_challenge_is_measured(bundle, samples, tmp_path):
    shutil.copytree(samples / "digits" / "jackson", tmp_path / "fsdd" / "jackson")
    shutil.copytree(samples / "noise", tmp_path / "esc10" / "any" / "5")
    results = challenge.measure(bundle, [tmp_path / "fsdd", tmp_path / "esc10"], strings=6)
    assert np.mean(results["fsdd", "right digits"]) > 0.8
    assert not any(results["streamed", "ten digits recited"] + results["no speech", "passed a prompt"])


def test_a_network_learns_to_estimate_conditions_and_keeps_its_vector():
    keras.utils.set_random_seed(0)
    model, rng = voice.networks.encoder(), np.random.default_rng(0)
    truth = rng.random((160, 1)).astype(np.float32).repeat(5, axis=1)
    windows = rng.normal(size=(160, 160, 64)).astype(np.float32) * (1 + truth[:, :1, None])
    estimating = voice.conditions.estimating(model, windows[:128], truth[:128])
    before, after = model(windows[128:]).numpy(), estimating(windows[128:]).numpy()
    np.testing.assert_allclose(np.diff(after[:, :192], axis=0), np.diff(before, axis=0), atol=1e-4)
    np.testing.assert_allclose(split_conditions(7 * after, 5)[1], truth[128:], atol=0.1)
    assert voice.conditions.with_outputs(estimating, 192).output_shape == (None, 192)
