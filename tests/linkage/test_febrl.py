"""FEBRL4, linked by the real Splink and the real recordlinkage, and scored against its truth.

The limits are the project's targets for real linkers: a precision within 0.03, an error of at most
0.45 times that of the one-to-one links, and a coverage of 90%.
"""

from functools import cache

import numpy as np
import pytest
import recordlinkage
import splink
from splink.comparison_library import ExactMatch

import linkcorr as lc
from benchmarks import linkages, overlaps
from benchmarks.labelled import Labelled, misallocated

A, B = lc.example_files("febrl")


@cache
def linked_by_splink(key):
    """The pairs that agree on the key, scored on it and on the initial; and their truth.

    Splink knows a as "survey" and b as "register", so it puts b on the left.
    """
    fields, database = [key, "initial"], splink.DuckDBAPI()
    tables = [
        database.register(file[fields].reset_index(), dataset_display_name=name)
        for name, file in (("survey", A), ("register", B))
    ]
    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[ExactMatch(field) for field in fields],
        blocking_rules_to_generate_predictions=[splink.block_on(key)],
        probability_two_random_records_match=1 / len(B),
    )
    linker = splink.Linker(tables, settings, log_level=None)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e8)
    for field in fields:
        linker.training.estimate_parameters_using_expectation_maximisation(splink.block_on(field))
    predictions = linker.inference.predict()

    frame = predictions.as_pandas_dataframe()
    assert set(frame["source_dataset_l"]) == {"register"}
    candidates = frame.assign(a=frame["unique_id_r"], b=frame["unique_id_l"])
    return lc.Pairs.from_splink(predictions, A, B, a_name="survey"), labelled(candidates)


def labelled(candidates):
    return Labelled(candidates, A.assign(entity=A.index), B.assign(entity=B.index), ())


def calibrated(key, reviewed, seed=0):
    pairs, truth = linked_by_splink(key)
    review = truth.reviewed(pairs.review_sample(300, rng=seed)) if reviewed else None
    return pairs.calibrate(review), truth


each_route = pytest.mark.parametrize(
    ("key", "reviewed"), [("date_of_birth", False), ("date_of_birth", True), ("postcode", True)]
)


def test_every_candidate_is_read_the_right_way_round():
    pairs, truth = linked_by_splink("date_of_birth")
    ids = pairs.calibrate().probability.index
    assert set(ids) == set(zip(truth.candidates["a"], truth.candidates["b"], strict=True))


@each_route
def test_the_precision_of_the_one_to_one_links(key, reviewed):
    truth = linked_by_splink(key)[1]
    estimates = [calibrated(key, reviewed, seed)[0].quality().precision for seed in range(3)]
    assert np.abs(estimates - truth.is_match(truth.naive_links).mean()).mean() < 0.03


@each_route
def test_the_table_is_far_better_than_that_of_the_one_to_one_links(key, reviewed):
    matches, truth = calibrated(key, reviewed)
    true_table = truth.table(truth.found_matches, "state", "state")
    naive = misallocated(truth.table(truth.naive_links, "state", "state"), true_table)
    corrected = misallocated(matches.correct("state", "state").table.to_numpy(), true_table)
    assert corrected <= 0.45 * naive


@each_route
def test_the_intervals_cover(key, reviewed):
    matches, truth = calibrated(key, reviewed)
    true_table = truth.table(truth.found_matches, "state", "state")
    assert linkages.intervals(matches.correct("state", "state"), true_table)["coverage"] >= 0.9


def test_matches_that_hide_in_a_crowded_score_are_not_guessed_at():
    """Of the matches that share a postcode, about 15% have the lowest score."""
    pairs, _ = linked_by_splink("postcode")
    with pytest.raises(ValueError, match=r"cannot tell .* low score.* Review"):
        pairs.calibrate()


def test_coincidences_of_rare_values_are_not_taken_for_matches():
    """Of each file 70% is kept, so two unmatched records often share a suburb that no other has."""
    fields = ["suburb", "date_of_birth", "street_number"]
    linkage = overlaps.linked(fields, (0.7, 0.7), np.random.default_rng(0))
    matches = linkage.pairs.calibrate()
    assert matches.probability.sum() == pytest.approx(len(linkage.found_matches), rel=0.015)
    for rows, cols in linkage.tables:
        table = matches.correct(rows, cols).table.to_numpy()
        assert not linkages.errors(linkage, rows, cols, table)["harmed"]


@pytest.mark.parametrize("columns", [["match_weight", "match_probability"], ["score"]])
def test_too_many_such_coincidences_are_refused(columns):
    fields = ["suburb", "address_1", "street_number"]
    linkage = overlaps.linked(fields, (0.5, 0.5), np.random.default_rng(0))
    frame = linkage.candidates.assign(score=linkage.candidates.match_weight)[["a", "b", *columns]]
    with pytest.raises(ValueError, match=r"or coincidences .* Review"):
        lc.Pairs(frame, linkage.a, linkage.b, ids=("a", "b")).calibrate()


def test_recordlinkages_pairs_on_an_exact_key():
    index = recordlinkage.Index().block("date_of_birth").index(A, B)
    pairs, truth = lc.Pairs(index, A, B), labelled(index.to_frame(index=False, name=["a", "b"]))
    fit, found = pairs.estimate_errors(), len(truth.found_matches)
    assert (fit.fnr, fit.ppv) == pytest.approx((1 - found / len(A), found / len(pairs)), abs=0.01)

    result = pairs.select("all").correct("state", "state")
    with_true_matches = truth.candidates.assign(b=truth.candidates["a"])
    true_table = truth.table(with_true_matches, "state", "state")
    before, after = (
        misallocated(x.to_numpy(), true_table) for x in (result.observed, result.table)
    )
    assert after <= 0.45 * before
