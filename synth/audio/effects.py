"""Pitch shift and time stretch."""

import numpy as np

from synth.audio.edges import faded
from synth.audio.io import Samples

_MARGIN_SECONDS = 0.06  # half the stretcher's window: without it the first and last sounds are weakened


def with_length(samples: Samples, length: int) -> Samples:
    """Cut or padded at the end, to undo a rounding."""
    return samples[:length] if len(samples) >= length else np.pad(samples, (0, length - len(samples)))


def transformed(samples: Samples, rate: int, *, pitch: float, stretch: float, length: int) -> Samples:
    """`samples` moved by `pitch` semitones and made `stretch` times as long, which is `length` samples."""
    if pitch == 0 and stretch == 1:
        return with_length(samples, length)
    from python_stretch import Signalsmith

    stretcher = Signalsmith.Stretch(0)
    stretcher.preset(1, rate)
    stretcher.setTransposeSemitones(pitch)
    stretcher.setTimeFactor(1 / stretch)
    margin = round(_MARGIN_SECONDS * rate)
    # The stretcher takes quiet input for silence, and the level is set afterwards anyway.
    padded = np.pad(samples / np.abs(samples).max(), margin)
    (processed,) = np.asarray(stretcher.process(padded[np.newaxis]), np.float32)
    return faded(with_length(processed[round(margin * stretch) :], length), rate)
