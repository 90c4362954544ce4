"""Each figure has the degrees of freedom of its own domain. test_references.py has R's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import linkcorr as lc
from linkcorr.results.domains import Domains

DESIGN = {"weights": "w", "strata": "stratum", "clusters": "cluster"}


def test_limits_cover_where_each_row_is_a_stratum_of_three_clusters():
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(3 * 800), 40)
    yes = rng.random(len(cluster)) < rng.beta(4, 4, 3 * 800)[cluster]
    links = pd.DataFrame({"stratum": cluster // 3, "cluster": cluster, "yes": yes, "w": 10.0})
    table = lc.correct_links(links, "stratum", "yes", q=1, **DESIGN)
    for result, truth in ((table, 600), (table.proportions("row"), 0.5)):
        low, high = result.conf_int()
        covered = (low[True] <= truth) & (truth <= high[True])
        assert covered.mean() == pytest.approx(0.95, abs=0.025)  # three standard errors


@pytest.fixture
def table(people):
    """The row "lone" lies within one cluster."""
    links = people.assign(area=people.school.where(people.cluster != 5, "lone"))
    return lc.correct_links(links, ["area", "sex"], "job", q=0.9, blocks="cluster", **DESIGN)


def test_a_row_within_one_cluster_has_no_limits_and_says_so(table):
    by_area = table.sum_over("sex")
    shares, ratios = by_area.proportions("row"), by_area.risk_ratio(reference="a", event="x")
    for result in (by_area, shares, ratios):
        for limit in result.conf_int():
            assert np.isnan(limit.loc["lone"]).all()
            assert np.isfinite(limit.drop("lone")).all(axis=None)
        assert sum("one cluster" in remark for remark in result.remarks) == 1
    assert shares.se.loc["lone"].isna().all() and np.isnan(ratios.se["lone"])
    assert (by_area.se.loc["lone"] > 0).all()
    assert by_area.risk_ratio(reference="lone", event="x").se.isna().all()


def test_figures_that_do_not_rest_on_that_row_alone_have_limits_and_no_remark(table):
    for result in (table.sum_over("area"), table.proportions("col"), table.cramers_v()):
        assert np.isfinite(result.conf_int()).all()
        assert "one cluster" not in result.summary()


def test_a_table_within_one_cluster_is_not_tested(table):
    with pytest.raises(ValueError, match="within one cluster"):
        table.blocks[7].test()
    assert table.blocks[7].cramers_v().se.isna().all()


def test_figures_with_no_limits_can_be_drawn_followed_and_written(table, tmp_path):
    by_area = table.sum_over("sex")
    followed = by_area.proportions("row").sensitivity("lone", "x", rates=[0.0])
    assert set(followed.to_frame()["conclusion"]) == {"undecided"}
    for result in (by_area, followed, table.blocks[7]):
        assert result.plot().axes
    by_area.to_excel(tmp_path / "table.xlsx", also=[followed])
    assert "one cluster" in pd.read_excel(tmp_path / "table.xlsx", "Percentage intervals").to_csv()


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_only_clusters_that_carry_weight_count(seed):
    rng = np.random.default_rng(seed)
    links = pd.DataFrame(rng.integers([3, 5, 4, 2, 3], size=(90, 5)))
    links.columns = ["stratum", "cluster", "y", "z", "w"]
    df = lc.correct_links(links, "y", "z", q=1, **DESIGN).proportions("row").df[0]
    for y, own in links[links.w > 0].groupby("y"):
        assert df[y] == len(own.groupby(["stratum", "cluster"])) - own.stratum.nunique()


def test_unlikely_pairs_in_other_clusters_add_no_freedom():
    records = np.full((30, 1), 0.005)
    records[:3] = 20
    domains = Domains(sparse.csr_array(records), stratum=np.zeros(30, dtype=int))
    assert domains.degrees_of_freedom() == 2
