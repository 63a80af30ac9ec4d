"""Noise and band limits in NumPy, for measurements. Training's own run on the device: see `augment`."""

import numpy as np

from doorward.arrays import Floats


def add_noise(speech: Floats, noise: Floats, snr_db: float) -> Floats:
    """The noise is repeated or cut to the length of the speech."""
    noise = np.resize(noise, len(speech))
    gain = np.sqrt(speech.var() / (noise.var() + 1e-12) / 10 ** (snr_db / 10))
    return (speech + gain * noise).astype(np.float32)


def narrow_band(samples: Floats) -> Floats:
    """As if recorded at 8 kHz."""
    from scipy.signal import resample_poly

    return resample_poly(resample_poly(samples, 1, 2), 2, 1)[: len(samples)].astype(np.float32)
