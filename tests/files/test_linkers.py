"""A linker's output on the command line: the right records are joined, or the cause is named."""

import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from linkcorr.cli import parser
from linkcorr.cli.reading import source_of
from linkcorr.common import limits
from linkcorr.files.labels import Treatment

SIZE = 12
ROWS = np.arange(SIZE)
PARTNERS = (5 * ROWS + 3) % SIZE  # the row of b that each row of a is linked to
A = pd.DataFrame({"y": [f"k{row}" for row in ROWS]})
B = pd.DataFrame({"z": [f"k{row}" for row in np.argsort(PARTNERS)]})
IDS = {
    "integers": (ROWS[::-1] + 1, (7 * ROWS) % SIZE + 1),
    "text": (np.array([f"{row:03}" for row in ROWS]), np.array([f"r{row}" for row in ROWS])),
}


@pytest.fixture(params=IDS)
def ids(request, command):
    """The files, saved; and each link's id in a and in b."""
    in_a, in_b = IDS[request.param]
    A.assign(id=in_a).to_csv("survey.csv"), B.assign(id=in_b).to_csv("register.csv")
    return in_a, in_b[PARTNERS]


def run(command, pairs, options=""):
    if isinstance(pairs, dict):
        pd.DataFrame(pairs).to_csv("p.csv", index=False)
    files = "p.csv --a survey.csv --b register.csv"
    return command(f"correct {files} --rows y --cols z --q 1 --out out.csv {options}")


def assert_right_links(outcome, said=""):
    """Every right link, and no other, lies on the diagonal."""
    status, out, err = outcome
    assert (status, err) == (0, "")
    cells = pd.read_csv("out.csv").query("observed > 0")
    assert (cells.row.tolist(), cells.observed.sum()) == (cells.col.tolist(), SIZE)
    assert said in out


def with_rivals(ids, **columns):
    """The links, and as many wrong pairs. Each column has a value for the one and the other."""
    in_a, in_b = ids
    pairs = {"a": np.tile(in_a, 2), "b": np.concatenate([in_b, np.roll(in_b, 1)])}
    return pairs | {name: np.repeat(values, SIZE) for name, values in columns.items()}


@pytest.mark.parametrize(
    "names", [("id_a", "id_b"), ("id_x", "id_y"), ("survey_id", "register_id"), ("left", "right")]
)
def test_ids_are_found_by_name_in_any_order_and_behind_row_numbers(command, ids, names):
    pairs = {"row": ROWS + 1, names[1]: ids[1], names[0]: ids[0]}
    assert_right_links(run(command, pairs), f"Ids: {names[0]!r} is 'id' of file a")


def test_a_leading_row_number_is_never_an_id_unasked(command, ids):
    assert_right_links(run(command, {"": ROWS + 1, "first": ids[0], "second": ids[1]}))
    pairs = {"nr": ROWS + 1, "first": ids[0], "second": ids[1]}
    assert "--pair-ids" in run(command, pairs)[2]
    assert_right_links(run(command, pairs, "--pair-ids first second"))


def test_pairs_without_a_header_are_refused(command, ids):
    pd.DataFrame(dict(enumerate(ids))).to_csv("p.csv", index=False, header=False)
    assert "needs a header" in run(command, None)[2]


@pytest.mark.parametrize("names", [(".x", ".y"), ("inds.a", "inds.b")])
def test_the_row_numbers_of_r_linkers(command, ids, names):
    pairs = dict(zip(names, (ROWS + 1, PARTNERS + 1), strict=True))
    if ids[0].dtype.kind == "i":  # the same numbers are the ids of other records
        assert "--row-numbers" in run(command, pairs)[2]
    assert_right_links(run(command, pairs, "--row-numbers"), "are row numbers")
    A.to_csv("survey.csv", index=False), B.to_csv("register.csv", index=False)
    assert_right_links(run(command, pairs), "are row numbers")


@pytest.mark.parametrize(
    ("columns", "options", "said"),
    [
        ({"selected": ["TRUE", "FALSE"]}, "", "12 pairs that column 'selected' rejects"),
        ({"ok": ["yes", "no"]}, "--flag ok", "'ok' rejects"),
        ({"match_probability": [0.99, 1e-6]}, "", "probability under 1/2"),
        ({"Match Weight": [8, -3]}, "", "under 1/2 by 'Match Weight'"),
        ({"probability": [0.9, 0.6], "prediction": [1, 0]}, "--flag prediction", "rejects"),
        ({"clerical_match_score": [0.9, 0.5]}, "", "'clerical_match_score' rejects"),
        ({"clerical_match_score": [1, 0.4]}, "--score clerical_match_score", "rejects"),
        ({"score": ["7,5", "2,5"]}, "--threshold 5", "Left out: 12 pairs"),
        ({"dist": [1, 4]}, "--score dist --lower-is-better --select best", "lower is better"),
    ],
)
def test_rivals_are_not_counted_as_links(command, ids, columns, options, said):
    assert_right_links(run(command, with_rivals(ids, **columns), options), said)


@pytest.mark.parametrize("name", ["dist", "weight", "rank"])
def test_an_unknown_column_is_no_score(command, ids, name):
    pairs = with_rivals(ids, **{name: [1, 4]})
    assert "with --score, or pass --no-score" in run(command, pairs)[2]
    assert "Score: none." in run(command, pairs, "--no-score")[1]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_comparisons_are_those_that_the_library_reads(tmp_path, ending):
    rng, file = np.random.default_rng(0), pd.DataFrame(index=pd.RangeIndex(1500, name="id"))
    file = file.assign(name="x", town="y", sex="z", region=file.index // 1100 * 2)
    frame = pd.DataFrame({"id_a": file.index, "id_b": file.index, "region": file.region.to_numpy()})
    frame["gamma_born"] = rng.integers(-1, 3, 1500)
    frame["name"] = rng.choice([np.nan, *np.arange(101) / 100], 1500)
    frame["town"], frame["sex"] = rng.random((2, 1500)) < 0.5
    frame["score"] = rng.normal(size=1500)
    getattr(frame, f"to_{ending}")(tmp_path / f"p.{ending}", index=False)
    file.to_csv(path := tmp_path / "file.csv")
    line = ["correct", f"{tmp_path}/p.{ending}", "--a", str(path), "--b", str(path)]
    pairs = source_of(parser().parse_args(line)).pairs
    expected = lc.Pairs(frame, file, file)
    assert (pairs.notes, len(pairs.levels)) == (expected.notes, 4)
    np.testing.assert_array_equal(pairs.levels, expected.levels)


@pytest.mark.parametrize("stored", ["int16", "uint64", "Int64", "float64", "string", "category"])
def test_parquet_ids_of_any_type_name_the_same_records(command, stored):
    in_a, in_b = IDS["integers"]
    A.assign(id=in_a).to_csv("survey.csv"), B.assign(id=in_b).to_parquet("register.parquet")
    pairs = pd.DataFrame(with_rivals((in_a, in_b[PARTNERS]), score=np.float32([0.9, 0.1])))
    pairs = pairs.astype({"a": stored, "b": stored})
    if "int" not in stored:  # an outer join
        pairs.loc[SIZE, "a"] = None
    pairs.to_parquet("p.parquet")
    files = "p.parquet --a survey.csv --b register.parquet"
    options = "--rows y --cols z --q 1 --threshold 0.9 --out out.csv"
    assert_right_links(command(f"correct {files} {options}"))


def test_a_command_holds_no_string_for_each_cell_and_lets_the_frame_go(ids, monkeypatch):
    pd.DataFrame(with_rivals(ids, score=[2.5, 1])).to_parquet("p.parquet")
    handed, construct = [], lc.Pairs.__init__

    def watched(self, frame, a, b, **options):
        assert not any(map(pd.api.types.is_object_dtype, [*frame.dtypes, *a.dtypes]))
        handed.append(weakref.ref(frame))
        construct(self, frame, a, b, **options)

    monkeypatch.setattr(lc.Pairs, "__init__", watched)
    args = parser().parse_args(["correct", "p.parquet", "--a=survey.csv", "--b=register.csv"])
    source = source_of(args, lambda a, _: a.wanted.update(y=Treatment().read))
    assert [frame() for frame in handed] == [None]
    assert source.pairs.a.index.tolist() == ids[0].tolist()


@pytest.mark.parametrize("blank", ["", "NA"])
def test_the_unlinked_rows_of_an_outer_join(command, ids, blank):
    unlinked = pd.DataFrame({"a": [ids[0][0], None], "b": [None, ids[1][0]]})
    joined = pd.concat([pd.DataFrame({"a": ids[0], "b": ids[1], "score": 1}), unlinked])
    joined.to_csv("p.csv", index=False, na_rep=blank)
    assert_right_links(run(command, None), "2 rows with no id")


def test_an_unknown_id_is_the_one_that_is_named(command, ids):
    err = run(command, {"a": [*ids[0], "x9"], "b": [*ids[1], ids[1][0]]})[2]
    assert "1 of the pairs have an id in 'a' that is not in file a, such as 'x9'" in err


def test_splink_with_renamed_columns_and_no_probability(command, ids):
    pairs = {"from_l": "register", "from_r": "survey", "id_l": ids[1], "id_r": ids[0]}
    assert "--a-name must be one of 'register', 'survey'" in run(command, pairs)[2]
    assert_right_links(run(command, pairs, "--a-name survey"), "Splink's 'id_l' and 'id_r'")


@pytest.mark.parametrize("spell", [str.upper, lambda name: name.replace("_", " ").title()])
def test_splinks_columns_in_another_spelling(command, ids, spell):
    pairs = {"source_dataset_l": "register", "source_dataset_r": "survey"}
    pairs |= {"unique_id_l": ids[1], "unique_id_r": ids[0], "match_weight": 3}
    pairs = {spell(name): values for name, values in pairs.items()}
    assert_right_links(run(command, pairs, "--a-name survey"), "Splink's")


def test_splinks_pairs_within_one_dataset_are_left_out(command, ids):
    between = {"unique_id_l": ids[1], "unique_id_r": ids[0], "source_dataset_l": "register"}
    within = between | {"unique_id_l": np.roll(ids[0], 1), "source_dataset_l": "survey"}
    both = pd.concat(map(pd.DataFrame, [within, between])).assign(source_dataset_r="survey")
    both.to_csv("p.csv", index=False)
    assert_right_links(run(command, None, "--a-name survey"), "12 pairs within one dataset")


def test_reclin2s_missing_probability_has_a_way_on(command, ids):
    pairs = with_rivals((ROWS + 1, PARTNERS + 1), mpost=["0.9", "NA"], weight=[5, -1])
    pairs[".x"], pairs[".y"] = pairs.pop("a"), pairs.pop("b")
    assert "--flag or --threshold" in run(command, pairs, "--row-numbers")[2]
    assert_right_links(run(command, pairs, "--row-numbers --threshold 0"), "score 'weight'")


def test_zinggs_clusters_and_clusters_of_any_name(command, ids):
    clusters = {"z_score": 0.9, "z_cluster": np.tile(ROWS, 2), "id": np.concatenate(ids)}
    clusters["z_zsource"] = np.repeat(["survey", "register"], SIZE)
    assert_right_links(run(command, clusters, "--a-name survey"), "'z_cluster'")
    labelled = clusters | {"z_isMatch": np.tile(ROWS % 2, 2)}
    assert "by column 'z_isMatch'" in run(command, labelled, "--a-name survey")[2]
    clusters["person"] = clusters.pop("z_cluster")
    assert_right_links(run(command, clusters, "--a-name survey --cluster-column person"))


def test_clusters(command, ids):
    clusters = {
        "cluster_id": [f"c{row}" for row in np.tile(ROWS, 2)],
        "unique_id": np.concatenate(ids),
        "source_dataset": np.repeat(["survey", "register"], SIZE),
    }
    assert_right_links(run(command, clusters, "--a-name survey"), "share a cluster")
    assert "--threshold does not apply" in run(command, clusters, "--threshold 0.5")[2]


def test_a_file_that_begins_with_row_numbers_needs_its_ids_named(command, ids):
    A.assign(nr=ROWS + 1, person=ids[0])[["nr", "person", "y"]].to_csv("survey.csv", index=False)
    pairs = {"a": ids[0], "b": ids[1]}
    assert "--a-id" in run(command, pairs)[2]
    assert_right_links(run(command, pairs, "--a-id person"))
    assert_right_links(run(command, {"person": ids[0], "b": ids[1]}))


def test_too_many_pairs_are_refused_before_they_are_read(command, ids, monkeypatch):
    monkeypatch.setattr(limits, "PAIRS", 5)
    Path("p.csv").write_text("a,b\n" + "not,read,at,all\n" * 6)
    assert "past the limit of 5" in run(command, None, "--pair-ids a b")[2]
