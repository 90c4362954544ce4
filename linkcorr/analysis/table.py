"""A table of a linked data set: the sum of its weights in each cell."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import mul
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.analysis import variance
from linkcorr.analysis.account import account_of
from linkcorr.analysis.basis import FEW_VALUES, Basis, narrow, patterns
from linkcorr.analysis.columns import MATCHED, Column, Source, counted_file
from linkcorr.analysis.diagnostics import TableDiagnostics
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Covariance, adder
from linkcorr.results.domains import Domains
from linkcorr.results.estimate import SIMPLE_SAMPLE
from linkcorr.tables.crosstab import Missing, Names, Variable, left_out_note, listed

METHOD = "match probabilities"

Part: TypeAlias = tuple[Column, Variable]
"""A column of a table, with the category of each of its records."""

_OUTCOMES = pd.Index(["matched", "unmatched"], name="match")


@dataclass(frozen=True, eq=False)
class Tabulation:
    """The category of each row of the ``data`` on both sides of a table, and its ``block``.

    ``by_file`` has the table's categories for the records of each file that has some, and
    ``lines`` the same for each row, in a file whose totals are fixed. If ``once``,
    records are counted as matched or not, however many matches they have.
    """

    data: Rows
    rows: Variable
    cols: Variable
    block: Variable | None
    by_file: dict[Side, Variable]
    blocks_by_file: dict[Side, Array]
    files: tuple[str | None, str | None]
    lines: Array
    once: bool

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

        block, blocks_by_file = None, {}
        if within:
            if (file := _file_of(within, "a")) is None:
                raise ValueError("the columns of blocks= must all come from one of the two files")
            of_records = Variable.product([x for _, x in within]).in_use()
            block, blocks_by_file = of_records.take(data.records[file]), {file: of_records.codes}
        by_file = {
            side: _product(own)
            for side in data.pairs.ends
            if (own := [x for column, x in [*y, *z] if column.source == side])
        }
        fixed = [(column, x) for column, x in parts if column.source == data.scope.whole]
        codes = [x.codes[data.records[column.source]] + 1 for column, x in fixed]
        return cls(
            data=data,
            rows=row,
            cols=col,
            block=block,
            by_file=by_file,
            blocks_by_file=blocks_by_file,
            files=(_file_of(y, "a"), _file_of(z, "b")),
            lines=patterns(codes, len(row.codes))[0],
            once=counted is not None,
        )

    def correction(self, blocks: Array | None = None) -> Correction:
        """The result for the blocks at these positions together. By default, for all."""
        data, sample = self.data, self.data.sample
        shape = len(self.rows.labels), len(self.cols.labels)
        inside = np.ones(len(self.lines), dtype=bool)
        if blocks is not None and self.block is not None:
            inside = np.isin(self.block.codes, blocks)
        shown = inside & (self.rows.codes >= 0) & (self.cols.codes >= 0)
        cell = narrow(np.where(shown, self.rows.codes * np.intp(shape[1]) + self.cols.codes, -1))
        to_cells = adder(cell, shape[0] * shape[1], self._shares(data.fit.w))

        table = ((data.counts * data.survey_weights) @ to_cells).reshape(shape)
        if blocks is None and not table.any():
            raise ValueError("there are no links to tabulate: all have a missing value")
        of_links = data.observed * data.survey_weights * self._shares(data.prior.is_link)
        observed = np.bincount(cell[shown], of_links[shown], table.size).reshape(shape)
        links = data.prior.of_links(shown)
        left_out = int(data.prior.of_links(inside).sum() - links.sum())
        domains = sample and Domains.of(
            sample.design, data.records[sample.file], to_cells, data.counts
        )
        return Correction(
            rows=self.rows.labels,
            cols=self.cols.labels,
            values=table,
            unshrunk=table,
            observed_values=np.round(observed).astype(np.int64) if sample is None else observed,
            linkage=Covariance.on_request(partial(self._linkage, cell, table.size)),
            sampling=None
            if sample is None
            else Covariance.on_request(partial(self._sampling, cell, table.size)),
            sampling_df=np.inf if domains is None else domains.of_cells(shape),
            domains=domains,
            sampling_sentence=SIMPLE_SAMPLE if sample is None else sample.design.sentence,
            weights=None if sample is None else sample.design.description,
            most=self._most(table),
            n=int(links.sum()),
            q=data.precision(links),
            method=METHOD,
            describes=f"the table of {data.scope.describes}",
            remarks=[*data.notes, *data.scope.remarks(data.prior), *left_out_note(left_out)],
            account=partial(
                account_of,
                data,
                shown,
                inside=None if blocks is None else inside,
                by_file=list(self.by_file.items()),
            ),
            caveat=data.scope.caveat,
            files=self.files,
            blocks=Blocks()
            if self.block is None or blocks is not None
            else Blocks(self.block.labels, self.correction),
            at_error_rate=partial(self._assuming, blocks, links),
            diagnostics=TableDiagnostics(
                data,
                self.rows,
                self.cols,
                self.block,
                shown,
                self.by_file,
                self.blocks_by_file,
                blocks,
            ),
            left_out=left_out,
        )

    def _assuming(self, blocks: Array | None, links: Array, error_rate: float) -> Correction:
        return replace(self, data=self.data.assuming(error_rate, links)).correction(blocks)

    def _shares(self, w: Array) -> Array:
        """How much each row counts, if the pairs have the probabilities w."""
        shares = np.ones(len(self.lines))
        if self.once and self.data.scope.keep is not None:
            shares[: len(w)] = self.data.pairs.ends[self.data.scope.keep].shares(w)
        return shares

    def _most(self, table: Array) -> Array | float:
        """With MATCHED, a count lies between 0 and the number of its category's records."""
        if not self.once:
            return np.inf
        return table.sum(axis=1 if self.data.scope.keep == "a" else 0, keepdims=True)

    def _linkage(self, cell: Array, cells: int) -> Covariance:
        to_cells = adder(cell, cells, self._shares(self.data.fit.w))
        return variance.of_linkage(self.data, to_cells, self.lines)

    def _sampling(self, cell: Array, cells: int) -> Covariance:
        shares = self._shares(self.data.fit.w) if self.once else None
        return variance.of_sampling(self.data, adder(cell, cells), shares)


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
    for (source, values), variable in parts:
        name, codes = values.name, variable.codes + 1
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
