import numpy as np
import pytest
import slow_scores as slow
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from synth.metrics.matching import match
from synth.metrics.timeline import Spans


def spans(rows):
    group, onset, offset = np.array(rows, np.int64).reshape(-1, 3).T
    return Spans(group, onset, offset)


def test_the_nearest_pair_gives_way_to_two_pairs():
    reference, estimate = spans([(0, 1000, 2000), (0, 1300, 2000)]), spans([(0, 1150, 2000), (0, 900, 2000)])
    hits, partners = match(reference, estimate, collar=200)
    assert sorted(zip(hits.tolist(), partners.tolist(), strict=True)) == [(0, 1), (1, 0)]


crowded = st.lists(
    st.builds(lambda g, on, n: (g, on, on + n), st.integers(0, 1), st.integers(0, 8), st.integers(0, 25)), max_size=40
)


@given(crowded, crowded, st.integers(0, 4), st.sampled_from([None, 0, 0.2, 0.5]))
def test_pairs_fit_are_one_to_one_and_as_many_as_possible(reference, estimate, collar, ratio):
    hits, partners = match(spans(reference), spans(estimate), collar=collar, offset_ratio=ratio)
    assert all(slow.fits(reference[r], estimate[e], collar, ratio) for r, e in zip(hits, partners, strict=True))
    assert len(set(hits)) == len(set(partners)) == len(hits)
    assert len(hits) == slow.most_pairs(reference, estimate, lambda r, e: slow.fits(r, e, collar, ratio))


@pytest.mark.parametrize(("onsets", "lengths"), [(100, 3000), (100, 300_000), (600, 20_000), (20_000, 500)])
def test_a_crowd_within_one_collar_agrees_with_scipy(onsets, lengths):
    rng = np.random.default_rng(0)
    onset = rng.integers(onsets, size=(2, 1200))
    offset = onset + rng.integers(lengths, size=(2, 1200))
    reference, estimate = (Spans(np.zeros(1200, np.int64), *side) for side in zip(onset, offset, strict=True))
    slack = np.maximum(100, reference.length // 100)[:, None]
    fits = (abs(onset[0, :, None] - onset[1]) <= 100) & (abs(offset[0, :, None] - offset[1]) <= slack)
    hits, partners = match(reference, estimate, collar=100, offset_ratio=0.01)
    assert fits[hits, partners].all()
    assert len(set(partners)) == len(hits) == (maximum_bipartite_matching(csr_array(fits)) >= 0).sum()
