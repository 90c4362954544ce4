"""The formulas of the exchangeable model, against their definitions."""

import numpy as np
import pytest
from scipy.stats import hypergeom
from scipy.stats.contingency import association

from linkcorr.tables import model


def test_cramers_v_is_scipys_and_ignores_empty_categories():
    table = np.array([[30, 14, 6, 2], [21, 25, 19, 9], [5, 12, 20, 37]])
    assert model.cramers_v(np.pad(table, 1)) == pytest.approx(association(table))


def test_random_links_give_a_hypergeometric_cell():
    law = hypergeom(20, 15, 8)
    assert model.frechet_bounds(20, 15, 8) == law.support()
    assert model.chance_variance(20, 15, 8) == pytest.approx(law.var())
    assert model.attenuation(20, 1 / 20) == 0


def test_the_swap_rate_leaves_the_attenuation():
    """One random swap keeps a share 1 - 2 / (n - 1) of the association, on average."""
    n, q = 12, 0.6
    assert np.exp(-model.swap_rate(n, q) * 2 / (n - 1)) == pytest.approx(model.attenuation(n, q))
