"""The canonical variates, against statsmodels."""

import numpy as np
import pytest
from statsmodels.multivariate.cancorr import CanCorr

from linkcorr.analysis.basis import Basis, canonical, predictor


@pytest.mark.parametrize("seed", range(5))
def test_the_variates_have_the_leading_canonical_correlation(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(3, size=(2, 3000))
    y = np.digitize(rng.normal(x[0] - x[1] / 2, size=(2, 3000)), [0, 1])
    weights = rng.integers(1, 4, 3000) * (1 + 2 * (x[0] == y[0]))
    sets = [[Basis.of_codes(codes) for codes in own] for own in (x, y)]

    u, v = map(predictor, sets, canonical(sets, weights.astype(float)))

    dummies = (np.repeat(np.vstack([own == 1, own == 2]).T, weights, axis=0) for own in (x, y))
    expected = CanCorr(*(own.astype(float) for own in dummies)).cancorr[0]
    found = np.corrcoef(np.repeat(u, weights), np.repeat(v, weights))[0, 1]
    assert found == pytest.approx(expected, abs=1e-4)


def test_terms_that_never_vary_have_no_variate():
    sets = [[Basis.of_codes(np.zeros(10, dtype=int))] * 2] * 2
    for own, coefficients in zip(sets, canonical(sets, np.ones(10)), strict=True):
        assert np.ptp(predictor(own, coefficients)) == 0
