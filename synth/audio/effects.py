"""Pitch shift and time stretch."""

import numpy as np

from synth.audio.edges import faded
from synth.audio.io import Samples, resample

_HOP_SECONDS = 0.0348  # a quarter of the stretcher's window, which at 44.1 kHz then just fits a fast FFT
_MARGIN_SECONDS = 0.05  # of silence, without which the first and last sounds are weakened
_MOST_STRETCH = 2  # and half as long: beyond that, the stretcher's output is not repeatable


def with_length(samples: Samples, length: int) -> Samples:
    """Cut or padded at the end, to undo a rounding."""
    return samples[:length] if len(samples) >= length else np.pad(samples, (0, length - len(samples)))


def transformed(samples: Samples, rate: int, *, pitch: float, stretch: float, length: int) -> Samples:
    """`samples` moved by `pitch` semitones and made `stretch` times as long, which is `length` samples."""
    from python_stretch import Signalsmith

    # Resampling moves the pitch exactly and cheaply, so it does all that the stretcher can make up for in length.
    ratio = 2 ** (pitch / 12)
    speed = min(max(ratio, 1 / _MOST_STRETCH / stretch), _MOST_STRETCH / stretch)
    hop, margin = round(_HOP_SECONDS * rate), round(_MARGIN_SECONDS * rate)
    stretcher = Signalsmith.Stretch(0)
    stretcher.configure(1, 4 * hop, hop)
    stretcher.setTransposeFactor(ratio / speed)
    stretcher.setTimeFactor(1 / (stretch * speed))
    # The stretcher takes quiet input for silence, and the level is set afterwards anyway.
    padded = resample(np.pad(samples / np.abs(samples).max(), round(margin * speed)), rate * speed, rate)
    (processed,) = np.asarray(stretcher.process(padded[np.newaxis]), np.float32)
    return faded(with_length(processed[round(margin * speed * stretch) :], length), rate)
