"""Made-up inputs of any size, for the timings. No method was tuned to them.

``python -m benchmarks.inputs KIND SIZE`` saves the files for one kind of command.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array

COVARIATES = [f"x{k}" for k in range(10)]
STATES = np.array(["nsw", "vic", "qld", "wa", "sa", "tas", "act", "nt"], dtype=object)
PARTS = 20
"""Files in a folder of pairs."""


class Linkage(NamedTuple):
    """Candidate pairs with the columns a and b, and two files. Records of one id truly match."""

    pairs: pd.DataFrame
    a: pd.DataFrame
    b: pd.DataFrame


def table(categories: int, links: int) -> Array:
    """A table with uneven margins and a strong diagonal."""
    rng = np.random.default_rng(categories)
    margin = rng.dirichlet(np.full(categories, 3))
    shares = np.outer(margin, margin) * rng.lognormal(0, 0.3, (categories, categories))
    shares += np.diag(margin) / 2
    return rng.multinomial(links, shares.ravel() / shares.sum()).reshape(shares.shape)


def long_table(cells: int, cols: int) -> Array:
    """A table with about fifty links in each cell."""
    rng = np.random.default_rng(cells)
    return rng.poisson(rng.gamma(5, 10, (cells // cols, cols)))


def counts(records: int) -> Array:
    """Neighbour counts with a long tail."""
    rng = np.random.default_rng(records)
    return (rng.random(records) < 0.9) + rng.poisson(rng.gamma(0.5, 2, records))


def survey(links: int, cells: int) -> pd.DataFrame:
    """Weighted links in clusters of about twenty, within 100 strata. z has 100 categories."""
    rng = np.random.default_rng(cells)
    y, other = rng.integers(cells // 100, size=links), rng.integers(100, size=links)
    cluster = rng.integers(links // 20, size=links)
    columns = {
        "y": y,
        "z": np.where(rng.random(links) < 0.3, y % 100, other),
        "weight": rng.lognormal(3, 0.5, links),
        "cluster": cluster,
        "stratum": cluster % 100,
    }
    return pd.DataFrame(columns)


def scored_linkage(pairs: int) -> Linkage:
    """Two pairs to a record, in random order, with scores that overlap.

    The true match of nine records in ten is a candidate. Some records have many false ones.
    """
    rng, records = np.random.default_rng(pairs), pairs // 2
    return Linkage(_candidates(np.arange(records), records, rng), *_files(records, rng))


def _candidates(ids: Array, records: int, rng: np.random.Generator) -> pd.DataFrame:
    """The scored pairs of some ids of file a, among all the records of file b."""
    found = ids[rng.random(len(ids)) < 0.9]
    false, commonness = 2 * len(ids) - len(found), rng.gamma(1, size=len(ids))
    false_a = np.repeat(ids, rng.multinomial(false, commonness / commonness.sum()))
    columns = {
        "a": np.concatenate([found, false_a]),
        "b": np.concatenate([found, rng.integers(records, size=false)]),
        "score": np.concatenate([rng.normal(8, 4, len(found)), rng.normal(-4, 3, false)]),
    }
    frame = pd.DataFrame(columns).drop_duplicates(["a", "b"])
    return frame.sample(frac=1, random_state=rng, ignore_index=True)


def exact_linkage(records: int) -> Linkage:
    """The pairs that agree on a key, which is wrong in one record in ten. They have no score."""
    rng = np.random.default_rng(records)
    key, wrong = rng.integers(5 * records, size=(2, records))
    keys_a = pd.DataFrame({"a": np.arange(records), "key": key})
    keys_b = keys_a.rename(columns={"a": "b"})
    keys_b["key"] = np.where(rng.random(records) < 0.9, key, wrong)
    return Linkage(keys_a.merge(keys_b, on="key")[["a", "b"]], *_files(records, rng))


def with_covariates(linkage: Linkage) -> Linkage:
    """File a gains five numbers and five indicators, on which the outcomes of b depend."""
    pairs, a, b = linkage
    rng = np.random.default_rng(len(a))
    x = np.hstack([rng.normal(size=(len(a), 5)), rng.random((len(a), 5)) < 0.3])
    risk = (x @ np.linspace(0.5, -0.5, 10))[b.index]
    death, end = rng.exponential(np.exp(-risk)), rng.random(len(b))
    a = a.join(pd.DataFrame(x, columns=COVARIATES))
    b = b.assign(
        ill=rng.logistic(size=len(b)) < risk, time=np.minimum(death, end), event=death < end
    )
    return Linkage(pairs, a, b)


def dense_block(pairs: int) -> Linkage:
    """Every record against every other, all ranking their candidates alike."""
    records = round(pairs**0.5)
    a, b = np.divmod(np.arange(records**2), records)
    frame = pd.DataFrame({"a": a, "b": b, "score": -1.0 * (a + b)})
    return Linkage(frame, *_files(records, np.random.default_rng(pairs)))


def long_chain(pairs: int) -> Linkage:
    """Each pair shares a record with the next, whose score is lower."""
    place = np.arange(pairs)
    frame = pd.DataFrame({"a": (place + 1) // 2, "b": place // 2, "score": -1.0 * place})
    return Linkage(frame, *_files(pairs // 2 + 1, np.random.default_rng(pairs)))


def _files(records: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A file with the text y, and one in another order whose z is mostly the same."""
    y, other = rng.integers(len(STATES), size=(2, records))
    z = np.where(rng.random(records) < 0.7, y, other)
    a, b = pd.DataFrame({"y": STATES[y]}), pd.DataFrame({"z": STATES[z]})
    return a.rename_axis("id"), b.rename_axis("id").sample(frac=1, random_state=rng)


def _save_table(links: int) -> None:
    pd.DataFrame(table(50, links)).to_csv("table.csv")


def _save_links(links: int) -> None:
    a, b = _files(links, np.random.default_rng(links))
    a.join(b).to_csv("links.csv")


def _save_pairs(records: int) -> None:
    pairs, a, b = scored_linkage(2 * records)
    pairs.round(4).to_csv("pairs.csv", index=False)
    a.to_csv("a.csv")
    b.to_csv("b.csv")


def _save_covariates(records: int) -> None:
    pairs, a, b = with_covariates(scored_linkage(2 * records))
    for name, frame in (("pairs", pairs.set_index("a")), ("a", a), ("b", b)):
        frame.round(4).to_csv(f"{name}.csv")


def _save_reviewed(records: int) -> None:
    """With a first round of 100 pairs, filled in from the truth."""
    from linkcorr import Pairs  # the floors of commands must not wait for it

    _save_pairs(records)
    a, b = (pd.read_csv(f"{name}.csv", index_col="id") for name in "ab")
    sheet = Pairs(pd.read_csv("pairs.csv"), a, b, score="score").review_sample(100)
    sheet.assign(correct=sheet.a == sheet.b).to_csv("first.csv", index=False)


def _save_in_parts(records: int, ending: str) -> None:
    """A linkage like `scored_linkage`, of whose pairs only one part is in memory at a time."""
    save = getattr(pd.DataFrame, f"to_{ending}")
    rng = np.random.default_rng(records)
    Path("pairs").mkdir()
    for part, ids in enumerate(np.array_split(rng.permutation(records), PARTS)):
        save(_candidates(ids, records, rng).round(4), f"pairs/{part:02}.{ending}", index=False)
    for name, file in zip("ab", _files(records, rng), strict=True):
        save(file.reset_index(), f"{name}.{ending}", index=False)


SAVE: dict[str, Callable[[int], None]] = {
    "table": _save_table,
    "links": _save_links,
    "pairs": _save_pairs,
    "covariates": _save_covariates,
    "reviewed": _save_reviewed,
    "csv_parts": partial(_save_in_parts, ending="csv"),
    "parquet": partial(_save_in_parts, ending="parquet"),
}

if __name__ == "__main__":
    SAVE[sys.argv[1]](int(sys.argv[2]))
