"""A linker's output for which the truth is known, and the measures of a table against it."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

import linkcorr as lc
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.matching.selection import Seed
from linkcorr.tables.crosstab import Names, Variable

ROUNDS, ROUND = 3, 100


@dataclass(frozen=True, eq=False)
class Labelled:
    """Candidate pairs with the columns a and b, and two files indexed by id.

    Records are a true match if they have the same ``entity``, which linkcorr is never given.
    ``tables`` lists the variables to score, one of each file. ``many`` names a file whose records
    may have several matches. ``tied`` is a table whose variables are tied to the keys, and
    ``regressions`` are formulas of real variables.
    """

    candidates: pd.DataFrame
    a: pd.DataFrame
    b: pd.DataFrame
    tables: tuple[tuple[Names, Names], ...]
    many: Side | None = None
    tied: tuple[Names, ...] = ()
    regressions: tuple[str, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From a.parquet, b.parquet, pairs.parquet, and about.json."""
        a, b = (pd.read_parquet(folder / f"{name}.parquet").set_index("id") for name in "ab")
        about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
        tables = tuple((rows, cols) for rows, cols, *_ in about["tables"])
        tied = next((tuple(x[:2]) for x in about["tables"] if x[2:] == ["tied"]), tables[0])
        pairs, regressions = pd.read_parquet(folder / "pairs.parquet"), about.get("regressions", ())
        return cls(pairs, a, b, tables, tied=tied, regressions=tuple(regressions))

    def within(self, in_a: Array, in_b: Array) -> Self:
        """The linkage of some records of each file."""
        a, b = self.a[in_a], self.b[in_b]
        kept = self.candidates.a.isin(a.index) & self.candidates.b.isin(b.index)
        return replace(self, candidates=self.candidates[kept], a=a, b=b)

    @cached_property
    def pairs(self) -> lc.Pairs:
        """What a user would have."""
        a, b = self.a.drop(columns="entity"), self.b.drop(columns="entity")
        return lc.Pairs(self.candidates, a, b, ids=("a", "b"), many=self.many)

    def is_match(self, ids: pd.DataFrame) -> Array:
        """Whether each row of a frame with the columns a and b is a true match."""
        return np.asarray(self.a.entity[ids.a].to_numpy() == self.b.entity[ids.b].to_numpy())

    @cached_property
    def found_matches(self) -> pd.DataFrame:
        """The true matches among the candidates."""
        return self.candidates[self.is_match(self.candidates)]

    @cached_property
    def all_matches(self) -> pd.DataFrame:
        """The true matches, among the candidates or not."""
        a = pd.DataFrame({"a": self.a.index, "entity": self.a.entity.to_numpy()})
        b = pd.DataFrame({"b": self.b.index, "entity": self.b.entity.to_numpy()})
        return a.merge(b, on="entity")

    @cached_property
    def naive_links(self) -> pd.DataFrame:
        """The one-to-one links, taken in order of score down to a probability of 1/2."""
        return self.pairs.select("one_to_one").index.to_frame(index=False)

    def reviewed(self, sheet: pd.DataFrame, wrong: float = 0.0, rng: Seed = 0) -> pd.DataFrame:
        """The sheet, filled in from the truth, with a share of the answers turned round."""
        slips = np.random.default_rng(rng).random(len(sheet)) < wrong
        return sheet.assign(correct=self.is_match(sheet) != slips)

    def rounds(self, seed: int, wrong: float = 0.0) -> list[pd.DataFrame]:
        """The sheets of a review in rounds, each drawn from the answers so far."""
        rng, sheets = np.random.default_rng(seed), list[pd.DataFrame]()
        for _ in range(ROUNDS):
            sheet = self.pairs.review_sample(ROUND, done=sheets or None, rng=rng)
            sheets.append(self.reviewed(sheet, wrong, rng))
        return sheets

    def table(
        self, ids: pd.DataFrame, rows: Names, cols: Names, weights: Array | None = None
    ) -> Array:
        """The table of some pairs, laid out as linkcorr's results are."""
        y = Variable.of_columns(self.a, rows, "a").take(self.a.index.get_indexer(ids.a))
        z = Variable.of_columns(self.b, cols, "b").take(self.b.index.get_indexer(ids.b))
        table = np.zeros((len(y.labels), len(z.labels)))
        np.add.at(table, (y.codes, z.codes), 1 if weights is None else weights)
        return table


def misallocated(table: Array, truth: Array) -> float:
    """Half the L1 distance between two tables that are each scaled to sum to 100."""
    return float(50 * np.abs(table / table.sum() - truth / truth.sum()).sum())
