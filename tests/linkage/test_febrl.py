"""FEBRL4, linked by the real recordlinkage and the real Splink."""

import pytest
import recordlinkage
import splink
import splink.comparison_library as cl

import linkcorr as lc
from linkcorr.reproduction.febrl import Febrl

FEBRL = Febrl.load()
A, B = FEBRL.a, FEBRL.b


def predict(fields, block_on):
    """Splink calls a "survey" and b "register", so it puts b on the left."""
    database = splink.DuckDBAPI()
    tables = [
        database.register(
            x[fields].rename_axis("unique_id").reset_index(), dataset_display_name=name
        )
        for name, x in (("survey", A), ("register", B))
    ]
    rules = [splink.block_on(field) for field in block_on]
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[cl.ExactMatch(field) for field in fields],
        blocking_rules_to_generate_predictions=rules,
        probability_two_random_records_match=1 / 5000,
    )
    linker = splink.Linker(tables, settings, log_level=None)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    return linker.inference.predict()


@pytest.fixture(scope="module", params=["recordlinkage", "splink"])
def on_date_of_birth(request):
    if request.param == "recordlinkage":
        return lc.Pairs(recordlinkage.Index().block("date_of_birth").index(A, B), A, B)
    predictions = predict(["date_of_birth", "surname"], ["date_of_birth"])
    return lc.Pairs.from_splink(predictions, A, B, a_name="survey", threshold=0)


def assert_rates_are_right(pairs):
    fit, truth = pairs.estimate_errors(), FEBRL.rates(pairs)
    assert (fit.fnr, fit.ppv) == pytest.approx((truth.fnr, truth.ppv), abs=0.01)


def misallocated(links, variable):
    return FEBRL.score(links, links.correct(variable, variable)).iloc[:2]


def test_all_links_on_date_of_birth(on_date_of_birth):
    assert_rates_are_right(on_date_of_birth)
    links = on_date_of_birth.select("all")
    before, after = misallocated(links, "state")
    assert round(before, 1) == 9.0
    assert after <= 2
    before, after = misallocated(links, "band")
    assert after <= 1.2 * before


def test_splink_on_names_and_postcode():
    fields = ["given_name", "surname", "postcode"]
    predictions = predict(fields, fields)
    assert set(predictions.as_pandas_dataframe().source_dataset_l) == {"register"}
    pairs = lc.Pairs.from_splink(predictions, A, B, a_name="survey", threshold=0.02)
    assert len(pairs) < len(predictions.as_pandas_dataframe()) / 10
    assert_rates_are_right(pairs)
    before, after = misallocated(pairs.select("all"), "state")
    assert after < before / 2
