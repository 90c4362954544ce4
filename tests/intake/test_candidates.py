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


@pytest.mark.parametrize("name", ["weight", "weights", "rank", "dist", "x1", "cosine", 0])
@pytest.mark.parametrize("values", [[1.5, 2.5, 3.5], [1, 1, 1], ["0,5", "", "0,7"]])
def test_a_number_that_could_be_the_score_must_be_named_or_ruled_out(name, values):
    frame = LINKS.copy()
    frame[name] = values
    with pytest.raises(ValueError, match=f"{name!r} could be one.*score=False"):
        lc.Pairs(frame, A, B)
    pairs = lc.Pairs(frame, A, B, score=False)
    assert pairs.scores is None
    assert "Score: none." in pairs.notes


@pytest.mark.parametrize(
    "columns", [{"sim1": 4, "sim2": 7}, {"name_jw": 0.9, "name_lev": 0.8}, {"name": 0.9}]
)
def test_scores_do_not_pass_for_the_two_records_fields(columns):
    with pytest.raises(ValueError, match="could be one"):
        lc.Pairs(LINKS.assign(**columns), A, B)


@pytest.mark.parametrize("suffixes", [("_x", "_y"), ("", "_b"), ("_survey", "_register")])
def test_the_fields_that_a_merge_brings_along_are_no_score(suffixes):
    a, b = A.assign(age=[7, 8, 9], weight=2.5, key=[1, 2, 3]), B.assign(age=9.5, key=[2, 3, 1, 4])
    merged = a.reset_index().merge(b.reset_index(), on="key", suffixes=suffixes)
    pairs = lc.Pairs(merged.reset_index(), a, b)
    assert (links_of(pairs), pairs.scores, pairs.levels) == (TRUE, None, ())


@pytest.mark.parametrize("name", ["score", "prob"])
def test_a_field_that_is_named_like_a_score_is_not_taken_for_one(name):
    a = A.assign(**{name: [0.1, 0.2, 0.9]})
    merged = a.reset_index().merge(B.reset_index(), on="name")
    with pytest.raises(ValueError, match="could be one"):
        lc.Pairs(merged, a, B)
    assert links_of(lc.Pairs(merged, a, B, score=False)) == TRUE
    assert lc.Pairs(merged.set_index(["person", "case"])[name], a, B).scores is not None


@pytest.mark.parametrize("columns", [["probability"], ["similarity"], []])
def test_the_linkers_links_get_their_true_precision_whatever_tells_them_apart(columns):
    """The candidates share a block, and the names are those that hlink writes."""
    rng, file = np.random.default_rng(0), pd.DataFrame(index=pd.RangeIndex(3000, name="histid"))
    keys = pd.DataFrame({"histid": file.index, "block": rng.integers(1500, size=3000)})
    ids = keys.merge(keys, on="block", suffixes=("_a", "_b"))[["histid_a", "histid_b"]]
    score = np.where(ids.histid_a == ids.histid_b, *rng.beta([[12], [1]], [[1], [12]], (2, 1)))
    score = np.clip(score + rng.normal(0, 0.15, len(ids)), 0, 1)
    frame = ids.assign(prediction=1 * (score >= 0.5), **dict.fromkeys(columns, score))
    pairs = lc.Pairs(frame, file, file, flag="prediction")
    links = pairs.select("one_to_one").index.to_frame()
    truth = (links.a == links.b).mean()
    assert pairs.calibrate().quality().precision == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize(
    ("name", "values", "levels"),
    [
        ("gamma_name", [-1, 3, 3, 0], [0, 2, 2, 1]),
        ("gamma.1", [2, None, 0, 2], [2, 0, 1, 2]),
        ("name", [True, False, None, True], [2, 1, 0, 2]),
        ("Name", [1, 0.95, 0.91, 0.3], [2, 1, 1, 0]),
    ],
)
def test_comparisons_become_levels_in_the_order_of_the_pairs(name, values, levels):
    frame = WITH_RIVAL.assign(score=[1, 2, 3, 4], **{name: values})
    pairs = lc.Pairs(frame, A, B)
    [found] = pairs.levels
    assert found.dtype == np.int8
    assert found[np.argsort(pairs.scores)].tolist() == levels
    assert f"Comparisons: {name!r}." in pairs.notes
    assert lc.Pairs(frame, A, B, threshold=4).levels[0].tolist() == [0]
    assert lc.Pairs(frame, A, B, comparisons=[]).levels == ()


def test_comparisons_of_another_name_are_named():
    frame = WITH_RIVAL.assign(score=1, same=[1, 1, 1, 0], text="x")
    assert len(lc.Pairs(frame, A, B, comparisons=["same"]).levels) == 1
    with pytest.raises(ValueError, match="'text' must hold a few numbered levels"):
        lc.Pairs(frame, A, B, comparisons=["text"])


def test_many_is_known_to_everything_that_comes_of_the_pairs(tmp_path):
    a, b = lc.example_files()
    ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
    plain, pairs = lc.Pairs(ids, a, b), lc.Pairs(ids, a, b, many="a")
    rule = "a record of file a may have several matches"
    matches, links = pairs.calibrate(), pairs.select("random")
    assert matches.summary() == plain.calibrate(many="a").summary()
    assert (plain.many, plain.side, pairs.side) == (None, "a", "b")
    assert "a record of either file has at most one match" in plain.calibrate().summary()
    assert links.index.get_level_values("b").is_unique
    assert links.q == pytest.approx(matches.quality(links).precision)
    matches.save(tmp_path / "saved.linkcorr")
    loaded = lc.load(tmp_path / "saved.linkcorr", a, b)
    for result in (loaded, links.correct("education", "income"), pairs.estimate_errors()):
        assert " ".join(result.summary().split()).count(rule) == 1
    with pytest.raises(ValueError, match="side= must be"):
        lc.Pairs(ids, a, b, many="a", side="a")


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
    assert column in pairs.notes[2]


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
    assert lc.Pairs(frame.assign(status=[1, 2, 3, 0]), A, B, score=False).accepted.all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": 0, "b": 0, "chosen": [True, False]}, "'chosen' may say which pairs"),
        ({"a": 0, "b": 0, "result": ["match", "non-match"]}, "'result' may say which pairs"),
        ({"a": 0, "b": 0, "match_status": ["M", "U"]}, "'match_status' may say which pairs"),
        ({"a": 0, "b": 0, "prediction": [1, 0]}, "'prediction' may say which pairs"),
        ({"a": 0, "b": 0, "p": [0.99, 0.001]}, "'p' could be one"),
        ({"sim": [2, 1], "rec1": 0, "rec2": 0}, "with the ids in 'rec1' and 'rec2'"),
    ],
)
def test_a_column_of_unknown_name_that_would_change_the_links_is_refused(columns, message):
    file = pd.DataFrame(index=pd.RangeIndex(40, name="id"))
    frame = pd.DataFrame({name: np.tile(x, 20) if x else file.index for name, x in columns.items()})
    with pytest.raises(ValueError, match=message):
        lc.Pairs(frame, file, file)


@pytest.mark.parametrize("name", ["match_weight", "Match Weight", "match.weight"])
@pytest.mark.parametrize("given", ["found", "named", "as a Series"])
def test_splinks_weight_is_the_score_and_its_threshold_a_probability(name, given):
    frame = WITH_RIVAL.assign(**{name: [60, 70, 1, 0.55]})
    if given == "as a Series":
        frame = frame.set_index(["person", "case"])[name]
    score = name if given == "named" else None
    with pytest.raises(ValueError, match="least match probability"):
        lc.Pairs(frame, A, B, score=score, threshold=5)
    assert len(lc.Pairs(frame, A, B, score=score, threshold=0.58)) == 4
    pairs = lc.Pairs(frame, A, B, score=score, threshold=0.6)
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
    with pytest.raises(ValueError, match=r"'mpost' is missing.*flag= or threshold="):
        lc.Pairs.from_reclin2(frame.drop(columns="ntom"), A, B)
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


@pytest.mark.parametrize("kind", ["float", "Int64", "category"])
def test_missing_row_numbers_are_left_out(kind):
    frame = pd.DataFrame({".x": [1, None, 2], ".y": [3, 2, 1]}).astype(kind)
    assert links_of(lc.Pairs(frame, A, B)) == {(30, 9), (10, 7)}


def test_the_users_files_are_left_as_they_were():
    a, b = A.reset_index(), B.reset_index()
    pairs = lc.Pairs(LINKS, a, b)
    assert (pairs.a.index.name, list(pairs.a)) == ("person", ["name"])
    assert a.equals(A.reset_index()) and b.equals(B.reset_index())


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
    assert "Comparisons: 'gamma_name'." in scored.notes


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


@pytest.mark.parametrize("kind", ["int64", "float", "object", "string[pyarrow]", "category"])
def test_ids_of_any_type_name_their_records_where_a_product_of_positions_would_overflow(kind):
    rng, size = np.random.default_rng(0), 70_000
    ids = pd.Index(3 * rng.permutation(size)).astype(kind)
    file = pd.DataFrame({"place": np.arange(size)}, ids)
    in_a, in_b = rng.permutation(size)[:500], rng.integers(size, size=500)
    frame = pd.DataFrame({"a": ids[in_a], "b": ids[in_b]})
    pairs = lc.Pairs(frame, file, file)
    assert list(zip(pairs.in_a, pairs.in_b, strict=True)) == sorted(zip(in_a, in_b, strict=True))
    sheet = pairs.select().audit_sample(50).assign(correct="yes")
    torn = pairs.disagreements([sheet, sheet.assign(correct="no")])
    assert set(torn.a_place) == set(sheet.a_place)
    with pytest.raises(ValueError, match=r"1 of the pairs have an id in 'a' that is not in file a"):
        lc.Pairs(frame, file.drop(ids[in_a[0]]), file)
