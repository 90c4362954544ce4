"""A table of a linked data set: the sum of its weights in each cell."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import mul
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.analysis import diagnostics, variance
from linkcorr.analysis.account import account_of
from linkcorr.analysis.basis import FEW_VALUES, Basis, narrow, patterns
from linkcorr.analysis.columns import MATCHED, Column, Source, counted_file
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Covariance, adder
from linkcorr.results.domains import Domains
from linkcorr.results.statement import Account
from linkcorr.tables.crosstab import Missing, Names, Variable, left_out_note, listed

METHOD = "match probabilities"

Part: TypeAlias = tuple[Column, Variable]
"""A column of a table, with the category of each of its records."""

_OUTCOMES = pd.Index(["matched", "unmatched"], name="match")


@dataclass(frozen=True, eq=False)
class Tabulation:
    """The category of each row of the ``data`` on both sides of a table.

    ``by_file`` has the table's categories for the records of each file that has some, and
    ``lines`` the same for each row, in a file whose totals are fixed. ``blocks`` has those of one
    file's records, of which only some may be ``chosen``. The records of a ``counted`` file count
    once, as matched or not, however many matches they have.
    """

    data: Rows
    rows: Variable
    cols: Variable
    by_file: dict[Side, Variable]
    files: tuple[Side | None, Side | None]
    lines: Array
    counted: Side | None
    blocks: tuple[Side, Variable] | None
    chosen: Array | None = None

    @classmethod
    def of(
        cls,
        data: Rows,
        rows: Names,
        cols: Names,
        blocks: Names | None,
        missing: Missing,
        ordered: bool | None,
    ) -> Self:
        """From the names of columns, which the weights must have seen together."""
        counted = counted_file(rows, cols)
        if counted is not None and data.scope.keep != counted:
            raise ValueError(
                f"lc.MATCHED counts the records of file {counted} with and without a match, so "
                f'link them with keep="{counted}"'
            )

        y, z = _parts(data, rows, "a", missing, ordered), _parts(data, cols, "b", missing, ordered)
        within = [] if blocks is None else _parts(data, blocks, counted or "a", "category", None)
        parts = [*within, *y, *z]
        _refuse_the_unseen(data, parts)
        row, col = _of_rows(data, y, missing), _of_rows(data, z, missing)
        checks.table_size(len(row.labels), len(col.labels))

        blocked = None
        if within:
            if (file := _file_of(within, "a")) is None:
                raise ValueError("the columns of blocks= must all come from one of the two files")
            blocked = file, _product([x for _, x in within]).in_use()
        by_file = {
            side: _product(own)
            for side in data.pairs.ends
            if (own := [x for column, x in [*y, *z] if column.source == side])
        }
        whole = data.scope.whole
        fixed = [x.codes[data.records[whole]] + 1 for column, x in parts if column.source == whole]
        files, lines = (_file_of(y, "a"), _file_of(z, "b")), patterns(fixed, len(row.codes))[0]
        return cls(data, row, col, by_file, files, lines, counted, blocked)

    def correction(self) -> Correction:
        """The result for the chosen blocks together."""
        data, sample, shown = self.data, self.data.sample, self._shown
        shape = len(self.rows.labels), len(self.cols.labels)
        to_cells = self._to_cells(data.fit.w)
        table = ((data.counts * data.survey_weights) @ to_cells).reshape(shape)
        if self.chosen is None and not table.any():
            raise ValueError("there are no links to tabulate: all have a missing value")
        observed = (data.observed * data.survey_weights) @ self._to_cells(data.prior.is_link)
        links = data.prior.of_links(shown)
        left_out = int(data.prior.of_links(self._inside).sum() - links.sum())
        result = Correction(
            rows=self.rows.labels,
            cols=self.cols.labels,
            values=table,
            unshrunk=table,
            observed_values=(observed if sample else observed.round().astype(int)).reshape(shape),
            linkage=Covariance.on_request(self._linkage),
            most=self._most(table),
            n=int(links.sum()),
            q=data.prior.precision(links),
            left_out=left_out,
            method=METHOD,
            describes=f"the table of {data.scope.describes}",
            remarks=[*data.remarks, *left_out_note(left_out)],
            account=self._account,
            caveat=data.scope.caveat,
            files=self.files,
            at_error_rate=self._assuming,
            diagnostics=self,
        )
        if self.blocks is not None and self.chosen is None:
            result = replace(result, blocks=Blocks(self.blocks[1].labels, self._of_blocks))
        if sample is None:
            return result
        domains = Domains.of(sample.design, data.records[sample.file], to_cells, data.counts)
        return replace(
            result,
            sampling=Covariance.on_request(self._sampling),
            sampling_df=domains.of_cells(shape),
            sampling_sentence=sample.design.sentence,
            domains=domains,
            weights=sample.design.description,
        )

    @cached_property
    def kappa(self) -> float:
        """See `diagnostics.kappa`."""
        data = self.data
        at = np.flatnonzero(self._shown[: len(data.pairs)])
        block = np.zeros(len(at), dtype=np.intp)
        if self.blocks is not None:
            file, of_records = self.blocks
            block = np.unique(of_records.codes[data.records[file][at]], return_inverse=True)[1]
        y, z = (Variable(x.codes[at], x.labels) for x in (self.rows, self.cols))
        w, is_link = data.fit.w[at], data.prior.is_link[at]
        return diagnostics.kappa(data.pairs.take(at), w, is_link, y, z, block)

    @property
    def linked_share(self) -> pd.DataFrame:
        """See `diagnostics.LinkedShares`."""
        return self._selection.linked_share

    @property
    def notes(self) -> list[str]:
        """See `diagnostics.LinkedShares`."""
        return self._selection.notes

    @cached_property
    def _selection(self) -> diagnostics.LinkedShares:
        data, by_file = self.data, dict(self.by_file)
        if self.blocks and self.chosen is not None and (file := self.blocks[0]) in by_file:
            inside = np.isin(self.blocks[1].codes, self.chosen)
            by_file[file] = replace(by_file[file], codes=np.where(inside, by_file[file].codes, -1))
        counts = data.scope.linked(data.prior, data.fit.w) * self._shown[: len(data.pairs)]
        return diagnostics.LinkedShares(data.pairs, counts, by_file)

    @cached_property
    def _inside(self) -> Array:
        """Whether each row is in the chosen blocks."""
        if self.blocks is None or self.chosen is None:
            return np.ones(len(self.lines), dtype=bool)
        file, of_records = self.blocks
        return np.isin(of_records.take(self.data.records[file]).codes, self.chosen)

    @property
    def _shown(self) -> Array:
        return np.asarray(self._inside & (self.rows.codes >= 0) & (self.cols.codes >= 0))

    def _of_blocks(self, chosen: Array) -> Correction:
        return replace(self, chosen=chosen).correction()

    def _assuming(self, error_rate: float) -> Correction:
        return replace(self, data=self.data.assuming(error_rate, self._shown)).correction()

    def _account(self, level: float) -> Account:
        inside = None if self.chosen is None else self._inside
        return account_of(self.data, self._shown, level, inside, self.by_file.items())

    def _to_cells(self, w: Array | None) -> sparse.csr_array:
        """The matrix [row, cell]. Given some probabilities w, a counted record adds up to 1."""
        height, width = len(self.rows.labels), len(self.cols.labels)
        cell = np.where(self._shown, self.rows.codes * np.int32(width) + self.cols.codes, -1)
        return adder(cell, height * width, None if w is None else self._shares(w))

    def _shares(self, w: Array) -> Array | None:
        """How much each row counts, if the pairs have the probabilities w and a file is counted."""
        if self.counted is None:
            return None
        end = self.data.pairs.ends[self.counted]
        return np.append(end.shares(w), np.ones(end.size))

    def _most(self, table: Array) -> Array | float:
        """With MATCHED, a count lies between 0 and the number of its category's records."""
        if self.counted is None:
            return np.inf
        return table.sum(axis=1 if self.counted == "a" else 0, keepdims=True)

    def _linkage(self) -> Covariance:
        return variance.of_linkage(self.data, self._to_cells(self.data.fit.w), self.lines)

    def _sampling(self) -> Covariance:
        return variance.of_sampling(self.data, self._to_cells(None), self._shares(self.data.fit.w))


def _parts(
    data: Rows, names: Names, side: Side, missing: Missing, ordered: bool | None
) -> list[Part]:
    """`MATCHED` has none."""
    if names is MATCHED:
        return []
    columns = [
        data.columns.find(name, side)
        for name in listed(names, data.columns.by_name, f"file {side}")
    ]
    if missing == "category" and not ordered:
        return [(column, column.categories) for column in columns]
    return [(column, Variable.of(column.values, missing, ordered)) for column in columns]


def _of_rows(data: Rows, parts: list[Part], missing: Missing) -> Variable:
    """Each row's category on one side of a table."""
    if not parts:
        unmatched = np.arange(len(data.records["pair"])) >= len(data.pairs)
        return Variable(unmatched.astype(np.intp), _OUTCOMES)
    return _product([x.take(data.records[column.source], missing) for column, x in parts])


def _product(variables: list[Variable]) -> Variable:
    product = Variable.product(variables)
    return Variable(narrow(product.codes), product.labels)


def _file_of(parts: list[Part], default: Side) -> Side | None:
    """The one file that the columns come from, if there is one."""
    sources = {column.source for column, _ in parts} or {default}
    if sources == {"a"}:
        return "a"
    return "b" if sources == {"b"} else None


def _refuse_the_unseen(data: Rows, parts: list[Part]) -> None:
    """The weights would leave out much of an association that they have not seen."""
    varying: dict[Source, dict[Hashable, Array]] = {}
    for column, variable in parts:
        source, name, codes = column.source, column.values.name, variable.codes + 1
        if source == "pair":  # the unmatched rows come last, and need no weights
            codes = codes[: len(data.prior.pairs)]
        if not data.columns.sees(source, Basis.of_codes(codes)):
            raise ValueError(
                f"{name!r} has over {FEW_VALUES} values, so the weights have seen only its trend. "
                "For its average, use mean. To tabulate it, make classes of it with assign and "
                f"pd.cut; or if its values are codes, "
                f"use assign({name}=lambda d: d[{name!r}].astype('category'))"
            )
        if codes.min() < codes.max():
            varying.setdefault(source, {})[name] = codes
    for source, own in varying.items():
        crossed = reduce(mul, map(Basis.of_codes, own.values()))
        if len(own) > 1 and not data.columns.sees(source, crossed):
            raise ValueError(
                f"the weights have not seen the combinations of {checks.examples(own, 9)}, so this "
                "table would be too weak. Cross them in matches.link, as a list within the list "
                f"of that file's columns: [{list(own)!r}, ...]. Or make one column of them with "
                "assign"
            )
    if len(varying) > 2:
        raise ValueError(
            "the weights have not seen the combinations of a column of each file with one that is "
            "derived from both. Make one column of two of them with assign"
        )
