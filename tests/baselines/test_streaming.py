import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from synth.audio.io import resample
from synth.baselines import streaming
from synth.baselines.spectra import ConstantQ, Mel


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=5), st.sampled_from([2, 300, 3000]))
def test_windows_join_without_a_seam(lengths, margin):
    def moving_sum(rows):
        return np.convolve(np.pad(rows, 2), np.ones(5), "valid")

    rows = np.random.default_rng(0).random(sum(lengths) + 1)
    pieces = np.split(rows, np.cumsum(lengths))
    np.testing.assert_allclose(np.concatenate(list(streaming.windowed(moving_sum, pieces, margin))), moving_sum(rows))


@pytest.mark.parametrize("transform", [Mel(8000, 64, 256, 16), ConstantQ(8000, 64, 100, 5, 12, unit_variance=True)])
@pytest.mark.parametrize("rate", [8000, 11025])
def test_a_streamed_file_has_the_spectra_of_the_whole(tmp_path, transform, rate):
    samples = np.random.default_rng(0).normal(0, 0.1, 70 * rate).astype(np.float32)
    soundfile.write(tmp_path / "long.wav", samples, rate, "FLOAT")
    pieces = list(streaming.spectra_of(tmp_path / "long.wav", transform))
    whole = transform(resample(samples / (samples.std() if transform.unit_variance else 1), rate, 8000))
    assert len(pieces) > 2
    np.testing.assert_allclose(np.concatenate(pieces), whole, atol=1e-3 * whole.mean(), rtol=1e-3)


def test_memory_does_not_grow_with_the_recording(tmp_path):
    peaks = []
    for minutes in (2, 20):
        soundfile.write(tmp_path / "long.wav", np.zeros(minutes * 60 * 8000, np.int16), 8000)
        tracemalloc.start()
        for _ in streaming.spectra_of(tmp_path / "long.wav", Mel(8000, 64, 64, 16)):
            pass
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
