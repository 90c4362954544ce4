"""Reading a linker's output in Python."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import splink
import splink.comparison_library as cl

import linkcorr as lc
from linkcorr.common import limits

A = pd.DataFrame({"name": ["ann", "bob", "cy"]}, pd.Index([30, 10, 20], name="person"))
B = pd.DataFrame({"name": ["bob", "cy", "ann", "di"]}, pd.Index([7, 8, 9, 6], name="case"))
TRUE = {(30, 9), (10, 7), (20, 8)}
LINKS = pd.DataFrame({"person": [30, 10, 20], "case": [9, 7, 8]})
WITH_RIVAL = pd.DataFrame({"person": [30, 10, 20, 30], "case": [9, 7, 8, 6]})


def links_of(pairs):
    kept = pairs.accepted
    return set(zip(pairs.a.index[pairs.in_a[kept]], pairs.b.index[pairs.in_b[kept]], strict=True))


@pytest.mark.parametrize(
    "frame",
    [
        LINKS,
        LINKS[["case", "person"]],
        LINKS.set_index(["case", "person"]),
        LINKS.reset_index(),
        LINKS.set_axis(["level_0", "level_1"], axis=1),
        LINKS.set_axis([0, 1], axis=1),
        LINKS.set_axis(["id_a", "id_b"], axis=1).assign(x=1)[["x", "id_b", "id_a"]],
        pl.from_pandas(LINKS),
        pa.Table.from_pandas(LINKS),
    ],
)
def test_ids_are_found_by_name_and_else_by_position(frame):
    assert links_of(lc.Pairs(frame, A, B)) == TRUE


@pytest.mark.parametrize("leading", [{"nr": [1, 2, 3]}, {"X": [3, 1, 2]}, {"pair_id": [3, 1, 2]}])
def test_a_column_that_may_number_the_rows_is_refused(leading):
    frame = pd.DataFrame({**leading, "first": LINKS.person, "second": LINKS.case})
    with pytest.raises(ValueError, match="may be a row number"):
        lc.Pairs(frame, A, B)


def test_files_may_have_their_ids_in_the_first_column():
    a, b = A.assign(age=[7, 8, 9]).reset_index(), B.reset_index()
    assert links_of(lc.Pairs(a.merge(b, on="name"), a, b)) == TRUE


def test_comparisons_of_fields_are_no_decision():
    agree, worded = [1, 0, 1, 0], ["match", "no match"] * 2
    frame = WITH_RIVAL.assign(name_match=agree, match_key=agree, sex=worded, town=worded)
    assert lc.Pairs(frame, A, B).accepted.all()


def test_files_of_another_library_get_a_message():
    with pytest.raises(ValueError, match="to_pandas"):
        lc.Pairs(LINKS, pl.from_pandas(A), B)
    with pytest.raises(ValueError, match="to_pandas"):
        lc.correct(pl.DataFrame({"x": [3, 1], "y": [1, 3]}), 0.9)


@pytest.mark.parametrize("name", ["weight", "weights", "rank", "dist", "x1"])
def test_an_unknown_column_is_no_score(name):
    pairs = lc.Pairs(LINKS.assign(**{name: [1.5, 2.5, 3.5]}), A, B)
    assert pairs.scores is None
    assert "Score: none." in pairs.notes


def test_a_distance_is_turned_round_together_with_its_threshold():
    frame = WITH_RIVAL.assign(dist=[1, 2, 3, 4])
    pairs = lc.Pairs(frame, A, B, score="dist", lower_is_better=True)
    assert set(pairs.select("best").index) == TRUE
    with pytest.raises(ValueError, match="named like a distance"):
        lc.Pairs(frame, A, B, score="dist")
    assert links_of(lc.Pairs(frame, A, B, score="dist", lower_is_better=True, threshold=3)) == TRUE


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("selected", [True, True, True, False]),
        ("is_match", [1, 1, 1, 0]),
        ("rejected", ["no", "no", "no", "yes"]),
        ("is_rejected", [0, 0, 0, 1]),
        ("reject_status", ["accepted", "accepted", "accepted", "rejected"]),
        ("Match Flag", ["Y", "Y", "Y", "N"]),
        ("status", ["match", "match", "match", "non-match"]),
        ("posterior", [0.9, 0.5, 0.99, 0.49]),
        ("match_weight", [3, 0, 9, -0.1]),
    ],
)
def test_rejected_pairs_stay_candidates_but_are_no_links(column, values):
    pairs = lc.Pairs(WITH_RIVAL.assign(**{column: values}), A, B)
    assert len(pairs) == 4
    assert links_of(pairs) == set(pairs.select("all").index) == TRUE
    assert column in pairs.notes[-1]


def test_a_score_is_a_probability_if_many_lie_near_zero():
    a = b = pd.DataFrame(index=pd.RangeIndex(100, name="id"))
    index = pd.MultiIndex.from_arrays([a.index, b.index])
    probabilities, similarities = np.tile([0.001, 0.97], 50), np.linspace(0, 1, 100)
    assert lc.Pairs(pd.Series(probabilities, index), a, b).accepted.sum() == 50
    assert lc.Pairs(pd.Series(probabilities, index), a, b, threshold=0).accepted.all()
    assert lc.Pairs(pd.Series(similarities, index), a, b).accepted.all()


def test_a_column_that_may_compare_a_field_is_not_taken_for_the_decision():
    frame = WITH_RIVAL.assign(status=[1, 0, 1, 0])
    with pytest.raises(ValueError, match="'status' may say which pairs"):
        lc.Pairs(frame, A, B)
    assert lc.Pairs(frame, A, B, flag=False).accepted.all()
    assert lc.Pairs(frame.assign(status=[1, 2, 3, 0]), A, B).accepted.all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": 0, "b": 0, "chosen": [True, False]}, "'chosen' may say which pairs"),
        ({"a": 0, "b": 0, "result": ["match", "non-match"]}, "'result' may say which pairs"),
        ({"a": 0, "b": 0, "match_status": ["M", "U"]}, "'match_status' may say which pairs"),
        ({"a": 0, "b": 0, "prediction": [1, 0]}, "'prediction' may say which pairs"),
        ({"a": 0, "b": 0, "p": [0.99, 0.001]}, "'p' looks like the probability"),
        ({"sim": [2, 1], "rec1": 0, "rec2": 0}, "with the ids in 'rec1' and 'rec2'"),
    ],
)
def test_a_column_of_unknown_name_that_would_change_the_links_is_refused(columns, message):
    file = pd.DataFrame(index=pd.RangeIndex(40, name="id"))
    frame = pd.DataFrame({name: np.tile(x, 20) if x else file.index for name, x in columns.items()})
    with pytest.raises(ValueError, match=message):
        lc.Pairs(frame, file, file)


def test_splinks_weight_is_the_score_and_its_threshold_a_probability():
    pairs = lc.Pairs(WITH_RIVAL.assign(match_weight=[60, 70, 1, -2]), A, B, threshold=0.6)
    assert pairs.scores.tolist() == [60, 70, 1]
    np.testing.assert_allclose(pairs.linker_probability, [1, 1, 2 / 3])


def test_the_unlinked_rows_of_an_outer_join_are_left_out():
    joined = LINKS.assign(match_probability=0.9).merge(B.reset_index(), how="outer")
    pairs = lc.Pairs(joined, A, B)
    assert links_of(pairs) == TRUE
    assert "Left out: 1 rows with no id in one of the files." in pairs.notes


def test_reclin2():
    """The columns are those of reclin2 0.5.0 after predict(type = "all") and select_n_to_m."""
    frame = pd.DataFrame(
        {".x": [1, 2, 3, 1], ".y": [3, 1, 2, 4], "name": [True, True, True, False]}
    ).assign(mprob=0.1, uprob=0.1, mpost=[0.9, None, 0.9, 0.1], weight=[2, 3, 4, -8])
    frame["ntom"] = frame["weight"] > 0
    with pytest.raises(ValueError, match="'ntom' may say which pairs"):
        lc.Pairs.from_reclin2(frame, A, B)
    pairs = lc.Pairs.from_reclin2(frame, A, B, flag="ntom")
    assert (links_of(pairs), pairs.score_name) == (TRUE, "weight")


def test_row_numbers_are_not_joined_as_ids():
    frame = pd.DataFrame({"inds.a": [1, 2], "inds.b": [2, 1]})
    a = pd.DataFrame({"name": ["ann", "bob", "cy"]})  # labelled 0, 1 and 2
    with pytest.raises(ValueError, match="row numbers from 1"):
        lc.Pairs(frame, a, B)
    assert links_of(lc.Pairs.from_fastlink(frame, a, B)) == {(0, 8), (1, 7)}
    with pytest.raises(ValueError, match="from 1 to 3, but has 0"):
        lc.Pairs.from_fastlink(frame - 1, a, B)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PAIRS", 2)
    with pytest.raises(ValueError, match="3 pairs are past the limit of 2"):
        lc.Pairs(LINKS, A, B)


@pytest.fixture(scope="module")
def linker():
    """The real Splink, with both of its columns renamed. It puts "register" on the left."""
    database = splink.DuckDBAPI()
    tables = [
        database.register(
            file.rename_axis("nr").reset_index().assign(origin=name), dataset_display_name=name
        )
        for name, file in (("survey", A), ("register", B))
    ]
    settings = splink.SettingsCreator(
        link_type="link_only",
        unique_id_column_name="nr",
        source_dataset_column_name="origin",
        comparisons=[cl.ExactMatch("name")],
        blocking_rules_to_generate_predictions=[splink.block_on("name")],
        probability_two_random_records_match=0.25,
    )
    return splink.Linker(tables, settings, log_level=None)


def test_splinks_predictions_and_deterministic_links(linker):
    scored = lc.Pairs.from_splink(linker.inference.predict(), A, B, a_name="survey")
    exact = lc.Pairs.from_splink(linker.inference.deterministic_link(), A, B, a_name="survey")
    assert links_of(scored) == links_of(exact) == TRUE
    assert (scored.score_name, exact.score_name) == ("match_weight", None)


def test_splinks_clusters(linker):
    predictions = linker.inference.predict()
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, 0.5)
    names = {"id_column": "nr", "source_column": "origin"}
    assert links_of(lc.Pairs.from_clusters(clusters, A, B, a_name="survey", **names)) == TRUE


def test_dedupes_clusters_pair_every_record_of_a_with_every_one_of_b():
    """The columns are those of the record linkage example of dedupe-examples."""
    clusters = pd.DataFrame(
        {"Cluster ID": [0, 0, 0, 1, None], "source file": [0, 1, 1, 0, 1], "id": [30, 9, 6, 10, 7]}
    )
    with pytest.raises(ValueError, match="from_clusters"):
        lc.Pairs(clusters, A, B)
    assert links_of(lc.Pairs.from_clusters(clusters, A, B, a_name="0")) == {(30, 9), (30, 6)}
