import itertools
import threading

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from synth.baselines.settings import load_settings  # noqa: E402
from synth.baselines.systems import crnn, muon, neural  # noqa: E402


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_muon_keeps_a_step_s_directions_and_evens_out_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    matrix = left * np.geomspace(1e-3, 1e-5, 8) @ right
    sizes = left.T @ muon.orthogonal(torch.from_numpy(matrix)).numpy() @ right.T
    assert np.diag(sizes) == pytest.approx(1, abs=0.35)
    assert sizes - np.diag(np.diag(sizes)) == pytest.approx(0, abs=1e-6)


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_batches_that_are_prepared_ahead_keep_their_order_and_a_failure_leaves_nothing_running(two_threads):
    numbers, running = itertools.count(), threading.active_count()
    with pytest.raises(ZeroDivisionError), neural.prepared_ahead(lambda: 60 // (5 - next(numbers))) as batch:
        assert [batch() for _ in range(5)] == [12, 15, 20, 30, 60]
        batch()
    assert (torch.get_num_threads(), threading.active_count()) == (2, running)


@pytest.mark.parametrize(("bands", "frames"), [(16, 1), (25, 13), (40, 64), (64, 100), (73, 7)])
def test_crnn_scores_every_frame_for_any_number_of_bands(bands, frames):
    settings = load_settings("crnn", changes={"bands": bands, "width": 2, "hidden": 4})
    weights = {name: value.numpy() for name, value in crnn.Network(3, settings).state_dict().items()}
    assert crnn.scorer(weights, settings)(np.ones((frames, bands), np.float32)).shape == (frames, 3)
