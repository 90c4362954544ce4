"""Saved matches give the same results with the same records, and are refused with others."""

import io
import json
import pickle
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.linkage.loading import restored
from linkcorr.linkage.saved import Saved

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
IS_TRUE = (IDS.id_a == IDS.id_b).to_numpy()
SCORE = np.random.default_rng(0).normal(size=len(IDS)) + 3 * IS_TRUE - 1


def reviewed(pairs, **options):
    sheet = pairs.review_sample(100, **options)
    return pairs.calibrate(sheet.assign(correct=sheet.a == sheet.b), **options)


def by_row_numbers():
    rows = {".x": A.index.get_indexer(IDS.id_a) + 1, ".y": B.index.get_indexer(IDS.id_b) + 1}
    a, b = A.reset_index(drop=True), B.reset_index(drop=True)
    return lc.Pairs.from_reclin2(pd.DataFrame(rows), a, b).calibrate(), a, b


def with_ids(function):
    a, b = (file.set_axis(pd.Index([function(x) for x in file.index])) for file in (A, B))
    return lc.Pairs(IDS.map(function), a, b).calibrate(), a, b


LINKAGES = {
    "plain": lambda: (lc.Pairs(IDS, A, B).calibrate(), A, B),
    "scored": lambda: (lc.Pairs(IDS.assign(score=SCORE), A, B).calibrate(), A, B),
    "reviewed": lambda: (reviewed(lc.Pairs(IDS.assign(match_weight=SCORE), A, B)), A, B),
    "many": lambda: (lc.Pairs(IDS, A, B).calibrate(many="a"), A, B),
    "side b": lambda: (lc.Pairs(IDS, A, B, side="b").calibrate(), A, B),
    "row numbers": by_row_numbers,
    "text": lambda: with_ids("é-{}".format),
    "dates": lambda: with_ids(lambda x: pd.Timestamp(2000, 1, 1) + pd.Timedelta(hours=6 * x)),
    "tuples": lambda: with_ids(lambda x: (f"h{x // 3}", x % 3)),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The file, the matches and the two files of one of the linkages."""

    @cache
    def of(name="plain"):
        matches, a, b = LINKAGES[name]()
        matches.save(path := tmp_path_factory.mktemp("saved") / "matches.linkcorr")
        return path, matches, a, b

    return of


def results(matches):
    table, linked = matches.correct("education", "income"), matches.link(["region"], ["income"])
    return [
        matches.probability.reset_index(),
        matches.to_frame(),
        pd.DataFrame(
            [str(matches.summary()), str(table.summary()), matches.plot().gca().get_xlabel()]
        ),
        matches.quality().assuming(0.2).to_frame(),
        table.to_frame(),
        table.assuming(0.2).to_frame(),
        linked.to_frame(),
        *linked.draws(2),
    ]


def assert_same(found, expected):
    for ours, theirs in zip(results(found), results(expected), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def shuffled(file, seed=0):
    return file.sample(frac=1, random_state=seed)


@pytest.mark.parametrize("name", LINKAGES)
def test_every_result_is_exactly_the_same_in_any_order_of_the_rows(saved, name, tmp_path):
    path, matches, a, b = saved(name)
    loaded = lc.load(path, shuffled(a), shuffled(b, 1))
    assert_same(loaded, matches)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_the_next_round_from_saved_matches_is_that_from_the_pairs(tmp_path):
    agrees = IS_TRUE ^ (np.random.default_rng(1).random(len(IDS)) < 0.1)
    pairs = lc.Pairs(IDS.assign(score=SCORE, gamma_name=1 * agrees), A, B)
    sheet = pairs.review_sample(100).assign(correct=lambda x: x.a == x.b)
    pairs.calibrate(sheet).save(path := tmp_path / "m.linkcorr")
    loaded, _ = restored(Saved.read(path), A, B)
    without_levels = lc.Pairs(IDS.assign(score=SCORE), A, B)
    rounds = [x.review_sample(100, done=sheet) for x in (pairs, loaded, without_levels)]
    assert rounds[0].equals(rounds[1]) and not rounds[0].equals(rounds[2])


def test_the_file_of_version_1_still_opens(data):
    """The files are made by formula, and the figures are those of the release that saved it."""
    a, b = files_of_the_fixture()
    matches = lc.load(data / "version_1.linkcorr", shuffled(a), shuffled(b))
    assert matches.probability.sum() == pytest.approx(89.974863)
    assert matches.quality().precision == pytest.approx(0.9662683)
    assert "a review of 60 pairs" in matches.summary()
    assert "were saved" not in matches.summary()  # every digest is still worked out the same way
    assert matches.correct("group", "kind").table.to_numpy().sum() == pytest.approx(
        matches.probability.sum(), rel=0.05
    )
    with pytest.raises(ValueError, match="other ids"):
        lc.load(data / "version_1.linkcorr", shuffled(a).set_axis(a.index), b)


def files_of_the_fixture():
    n = np.arange(100)
    a = pd.DataFrame({"group": n * n % 7 % 3, "size": n * 37 % 101 / 4}, pd.Index(n + 1, name="id"))
    kind = np.array(["x", "y", None, "NA"])[n * n % 7 % 4]
    b = pd.DataFrame({"kind": kind, "name": [f"n{x * 13 % 100}" for x in n]}, [f"p{x}" for x in n])
    return a, b


RECODINGS = {
    "added": lambda a: a.assign(more=np.arange(len(a)) % 5, lists=[[1]] * len(a)),
    "dropped": lambda a: a[["education"]],
    "as text": lambda a: a.astype(str).rename(index=str),
    "padded ids": lambda a: a.rename(index="{:06d}".format),
    "ids as floats": lambda a: a.rename(index=float),
    "ids in a column": lambda a: shuffled(a).reset_index(),
    "relabelled": lambda a: a.assign(region=pd.factorize(a.region, sort=True)[0] + 7),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RECODINGS)
def test_the_same_records_in_another_form_pass_without_remark(saved, name):
    path, matches, a, b = saved()
    loaded = lc.load(path, RECODINGS[name](a), b)
    assert loaded.summary() == matches.summary()
    found, expected = (x.correct("education", "income").table for x in (loaded, matches))
    np.testing.assert_allclose(found.loc[list(expected.index)], expected, rtol=1e-6)


@pytest.mark.filterwarnings("error")
def test_merged_categories_are_used_and_named(saved):
    path, _, a, b = saved()
    table = lc.load(path, a.assign(education=a.education == "low"), b).correct(
        "education", "income"
    )
    assert table.table.shape == (2, 3)
    assert "Changed in file a since the matches were saved: 'education'." in table.summary()


@pytest.mark.parametrize("column", ["education", "other"])
def test_a_file_that_no_column_confirms_passes_with_a_warning(saved, column):
    path, _, a, b = saved("row numbers")
    with pytest.warns(UserWarning, match="only its ids show"):
        loaded = lc.load(path, (a.education == "low").to_frame(column), b)
    assert "only its ids show" in loaded.summary()


def renumbered(file):
    return file.set_axis(A.index)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (lambda: (A.iloc[1:], B), "file a .* had 3,000 records.* This has 2,999, and lacks 1 "),
        (lambda: (A, pd.concat([B, B.iloc[:2].set_axis(["x", "y"])])), "adds 2 ids, such as 'x'"),
        (lambda: (A.rename(index=lambda x: x + 1), B), "lacks 1 .* adds 1 "),
        (lambda: (A.iloc[:0], B), "This has 0"),
        (lambda: (B, A), "wrong way round"),
        (lambda: (B.rename_axis(None), A.rename_axis(None)), "wrong way round"),
        (lambda: (B[["region"]], A[["region"]]), "wrong way round"),
        (lambda: (A, A), "given as b was file a"),
        (lambda: (renumbered(A.sort_values("education")), B), "now belong to other ids"),
        (lambda: (renumbered(shuffled(A))[["education"]], B), "now belong to other ids"),
        (lambda: (renumbered(A.sample(frac=1, replace=True, random_state=0)), B), "other records"),
        (lambda: (pd.concat([A, A.iloc[:1]]), B), "repeats some ids"),
        (lambda: ("a.csv", B), "must be a pandas DataFrame"),
    ],
)
def test_other_files_are_refused(saved, files, message):
    with pytest.raises(ValueError, match=message):
        lc.load(saved()[0], *files())


def test_files_with_nothing_but_measurements_are_told_apart_too(tmp_path):
    a = pd.DataFrame(np.random.default_rng(0).normal(size=(len(A), 2)), A.index, ["x", "y"])
    lc.Pairs(IDS, a, B).calibrate().save(path := tmp_path / "m.linkcorr")
    assert "were saved" not in lc.load(path, a.astype(str), B).summary()
    with pytest.raises(ValueError, match="other records"):
        lc.load(path, renumbered(shuffled(a)), B)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_file_holds_no_field_of_the_records(tmp_path):
    a = A.assign(surname=[f"Secret{x % 900}" for x in A.index])
    reviewed(lc.Pairs(IDS, a, B)).save(path := tmp_path / "m.linkcorr")
    content = b"".join(members(path).values())
    assert not [x for x in (b"Secret", b"surname", b"middle", b"birth") if x in content]


def npy(values, **options):
    np.save(content := io.BytesIO(), values, **options)
    return content.getvalue()


def header(**changes):
    return lambda old: json.dumps(json.loads(old) | changes)


def absurd(old):
    about = {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), about)
    return content.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("linkcorr.json", header(version=2), "later release.*upgrade"),
        ("linkcorr.json", header(many="c"), "damaged"),
        ("linkcorr.json", header(distances=[1] * 99), "damaged"),
        ("linkcorr.json", lambda _: "[" * 100_000, "damaged"),
        ("a/ids.json", lambda _: "[1, 1]", "ids of file a"),
        ("a/record.npy", lambda _: npy(np.full(len(IDS), 3000)), "a/record is out of range"),
        ("a/record.npy", absurd, "wrong type or size"),
        ("probability.npy", lambda _: npy(np.full(len(IDS), np.nan)), "out of range"),
        ("probability.npy", lambda _: npy(np.full(len(IDS), None)), "wrong type or size"),
    ],
)
def test_an_altered_file_is_refused(saved, tmp_path, member, change, message):
    with zipfile.ZipFile(path := tmp_path / "altered.linkcorr", "w") as archive:
        for name, content in members(saved()[0]).items():
            archive.writestr(name, change(content) if name == member else content)
    with pytest.raises(ValueError, match=message):
        lc.load(path, A, B)


def test_a_file_that_would_unpack_to_more_than_its_size_is_refused(saved, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "m.linkcorr", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members(saved()[0]).items():
            archive.writestr(name, content)
    with pytest.raises(ValueError, match="more than its size allows"):
        lc.load(path, A, B)


@given(st.integers(0, 1000), st.integers(0, 200), st.integers(1, 255), st.booleans())
def test_damage_is_refused_or_changes_nothing(saved, per_mille, offset, flip, cut):
    path, matches, a, b = saved()
    content = bytearray(path.read_bytes())
    place = (len(content) * per_mille // 1000 - offset) % len(content)
    content[place] ^= flip
    (damaged := path.with_name("damaged")).write_bytes(content[:place] if cut else content)
    try:
        loaded = lc.load(damaged, a, b)
    except ValueError as error:
        assert "is damaged" in str(error) or "does not hold saved matches" in str(error)
    else:
        assert not cut and loaded.summary() == matches.summary()


def test_saving_replaces_only_saved_matches(saved, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("days of work")
    with pytest.raises(ValueError, match="not replaced"):
        saved()[1].save(sheet)
    with pytest.raises(ValueError, match="does not hold saved matches"):
        lc.load(sheet, A, B)
    assert sheet.read_text() == "days of work"
    for name in ("plain", "scored"):
        saved(name)[1].save(tmp_path / "kept")
    assert (tmp_path / "kept").read_bytes() == saved("scored")[0].read_bytes()


def test_pairs_links_matches_and_quality_survive_pickling(saved):
    pairs = lc.Pairs(IDS.assign(match_weight=SCORE), A, B)
    matches, links = reviewed(pairs), pairs.select("best")
    loaded = lc.load(saved("reviewed")[0], A, B)
    copies = pickle.loads(pickle.dumps((pairs, links, matches, matches.quality(), loaded)))
    assert copies[0].review_sample(20).equals(pairs.review_sample(20))
    assert copies[1].index.equals(links.index) and copies[1].q == links.q
    assert copies[3].assuming(0.2).summary() == matches.quality().assuming(0.2).summary()
    assert_same(copies[2], matches)
    assert_same(copies[4], matches)
