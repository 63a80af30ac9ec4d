import numpy as np
import pytest

keras = pytest.importorskip("keras")

from doorward_training.papers import epochs, networks  # noqa: E402
from doorward_training.papers.protocol import Plan  # noqa: E402
from doorward_training.sinc import SincConv  # noqa: E402

to_numpy = keras.ops.convert_to_numpy


def test_bnet_has_the_layers_of_table_2():
    model = networks.bnet("concatenation")
    kernels = [tuple(weight.shape) for weight in model.weights if weight.name == "kernel"]
    face = [(3, 3, 1, 32), (5, 5, 32, 64), (29 * 29 * 64, 512)]
    voice = [(5, 120, 32), (5, 32, 64), (13 * 64, 512)]
    assert kernels == [*face, *voice, (1024, 512)]
    assert model.input_shape == [(None, 128, 128, 1), (None, 2000)]


def test_the_sinc_filters_are_equation_1_under_a_hamming_window():
    layer = networks.BlockSinc(120, 251)
    centres, widths = (to_numpy(hertz) / 16000 for hertz in layer.centres_and_widths())
    low, high, n = centres - widths / 2, centres + widths / 2, np.arange(-125, 126)[:, None]
    equation = 2 * high * np.sinc(2 * high * n) - 2 * low * np.sinc(2 * low * n)
    expected = equation / equation[125] * np.hamming(251)[:, None]
    assert to_numpy(layer.filters()) == pytest.approx(expected, abs=2e-3)
    assert np.ptp(np.diff(np.log(700 + 16000 * low))) < 1e-4  # even steps of mel


def test_a_sinc_filter_passes_its_band_and_stops_the_rest():
    layer = networks.BlockSinc(8, 251)
    centres, widths = map(to_numpy, layer.centres_and_widths())
    tone = np.cos(2 * np.pi * centres[5] / 16000 * np.arange(2000), dtype=np.float32)[None]
    # An ideal band-pass filter has the gain 1 and the peak 2 · (f2 − f1). These are scaled to peak at 1.
    gains = np.abs(to_numpy(layer(tone))).max(axis=(0, 1)) * 2 * widths / 16000
    assert gains == pytest.approx(np.eye(8)[5], abs=0.01)


@pytest.mark.parametrize("length", [2000, 3200, 301])
def test_blocks_give_the_plain_convolution(length):
    samples = np.random.default_rng(0).normal(size=(2, length)).astype(np.float32)
    blocks, plain = (to_numpy(layer(6, 251)(samples)) for layer in (networks.BlockSinc, SincConv))
    assert blocks == pytest.approx(plain, abs=1e-3)


def test_equation_2():
    layer, vectors = networks.WeightedAverage(), [np.float32([[4, 0]]), np.float32([[0, 8]])]
    assert to_numpy(layer(vectors)).tolist() == [[2, 4]]
    layer.p.assign(0.75)
    assert to_numpy(layer(vectors)).tolist() == [[3, 2]]
    assert layer.trainable_weights == [layer.p]


def test_a_stopped_training_goes_on_and_keeps_its_best_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(epochs, "SAVE_SECONDS", 0)

    def run(accuracies, count=4):
        keras.utils.set_random_seed(0)
        model, left = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]), list(accuracies)
        model.compile("adam", "mse")

        def batch(step):
            return np.float32([[step, 1]]), np.float32([[5]])

        best = epochs.fit(
            model, batch, lambda: left.pop(0), Plan(epochs=count, batches=2), None, tmp_path / "s.npz"
        )
        return best, model.get_weights()[0]

    with pytest.raises(IndexError):
        run([0.1, 0.2])
    best, weights = run([0.9, 0.3])
    assert (best.history, best.epoch) == ([0.1, 0.2, 0.9, 0.3], 3)
    assert weights == pytest.approx(run([0, 0, 1], count=3)[1])
