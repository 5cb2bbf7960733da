"""Where audio is cut: fades for events, and seams for loops."""

import numpy as np

from synth.audio.io import Samples
from synth.audio.levels import fft_size

FADE_IN_SECONDS = 0.002
FADE_OUT_SECONDS = 0.005
CROSS_FADE_SECONDS = 0.5
_ATTACK = 0.25  # of the peak
_ALIGNMENT_SECONDS = 0.04  # a period of the lowest hum


def faded(samples: Samples, rate: int) -> Samples:
    """A copy with a short fade at each end. The fade-in is over before the attack, however early that comes."""
    result = samples.copy()
    opening = np.abs(samples[: round(FADE_IN_SECONDS * rate)])
    loud = np.flatnonzero(opening >= _ATTACK * max(samples.max(), -samples.min()))
    rise = int(loud[0]) if len(loud) else len(opening)
    fall = min(round(FADE_OUT_SECONDS * rate), len(samples) // 4)
    result[:rise] *= _ramp(rise)
    result[len(result) - fall :] *= _ramp(fall)[::-1]
    return result


def loop_seam(head: Samples, tail: Samples, rate: int) -> tuple[Samples, int]:
    """Join the end of a recording to its start without a click or a change of level.

    `head` and `tail` are its first and last samples, equally many. Returns the cross-fade, which replaces as many
    samples at the start, and the number of samples to drop from the end.
    """
    slack = min(round(_ALIGNMENT_SECONDS * rate), len(tail) // 2)
    head = head[: len(head) - slack]
    # A hum that met itself out of phase would cancel, so the tail is taken where it best matches the head.
    size = fft_size(len(tail))
    match = np.fft.irfft(np.fft.rfft(tail, size) * np.fft.rfft(head, size).conj(), size)
    lag = int(match[: slack + 1].argmax())
    outgoing = tail[lag : lag + len(head)]
    scale = float(np.sqrt(np.square(head).sum() * np.square(outgoing).sum()))
    correlation = max(float(match[lag]) / scale, 0) if scale else 0
    rising = _ramp(len(head))
    falling = rising[::-1]
    power = rising**2 + falling**2 + 2 * correlation * rising * falling
    return (head * rising + outgoing * falling) / np.sqrt(power), len(tail) - lag


def _ramp(length: int) -> Samples:
    """A raised cosine that leaves out 0 and 1."""
    return np.square(np.sin(np.arange(1, length + 1, dtype=np.float32) * np.float32(np.pi / 2 / (length + 1))))
