"""The rule of one match, on any pairs; and tables whose codes outgrow their narrow types."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.analysis.rivals import Rivals
from linkcorr.common.ends import End, Ends

PAIRS = st.lists(st.tuples(*[st.integers(0, 9)] * 2), min_size=1, max_size=15, unique=True)


def weighted(ids, seed, many):
    a, b = np.transpose(ids)
    pairs, rng = Ends(End(a, 10), End(b, 10, single=not many), "a"), np.random.default_rng(seed)
    return pairs, 0.99 * pairs.capped(rng.random(len(a))), rng.lognormal(size=len(a))


@given(PAIRS, st.integers(0, 1000))
def test_tilting_is_bayes_s_rule_where_only_one_file_has_the_rule(ids, seed):
    pairs, w, factor = weighted(ids, seed, many=True)
    evidence = 1 - pairs.a.totals(w) + pairs.a.totals(w * factor)
    expected = w * factor / evidence[pairs.a.record]
    np.testing.assert_allclose(Rivals.among(pairs).tilted(w, factor), expected)


@given(PAIRS, st.integers(0, 1000), st.booleans())
def test_leaving_out_the_pairs_without_rivals_changes_nothing(ids, seed, many):
    pairs, w, factor = weighted(ids, seed, many)
    results = []
    for rivals in (Rivals.among(pairs), Rivals(np.arange(len(w)), pairs)):
        tilted = rivals.tilted(w, factor.copy())
        rivals.shift(tilted, np.ones(len(w)), w.sum())
        assert max(end.totals(tilted).max() for end in pairs.single_ends) < 1 + 1e-9
        results.append(tilted)
    np.testing.assert_allclose(*results)


@pytest.mark.parametrize("categories", [12, 127, 128, 200])
def test_sure_matches_give_their_own_table_whatever_its_size(certain, categories):
    y, z = np.random.default_rng(0).integers(categories, size=(2, 3000))
    matches = certain(pd.DataFrame({"y": y}), pd.DataFrame({"z": z}))
    result = matches.correct("y", "z", complete="a")
    np.testing.assert_array_equal(result.observed, pd.crosstab(y, z))
    np.testing.assert_allclose(result.table, result.observed, atol=1e-6)
    np.testing.assert_allclose(result.se, 0, atol=0.01)
    np.testing.assert_array_equal(result.linked_share.linked["b"], np.bincount(z))
