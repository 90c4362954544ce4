"""A sheet with one record in each row: its header, and the rows that are records.

Titles, empty rows, repeats of the header, a row of totals and footnotes are not records.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from linkcorr.common import checks
from linkcorr.files.margins import TOTAL
from linkcorr.files.sheet import Row, Sheet, tidy

_HEAD = 50


@dataclass(frozen=True)
class Records:
    """``above`` holds the rows down to and including the header."""

    sheet: Sheet
    names: tuple[str, ...]
    above: tuple[Row, ...]

    @classmethod
    def of(cls, sheet: Sheet, wanted: Sequence[str] = ()) -> Self:
        """The header is the first row that has the wanted names, or else the first full row."""
        if sheet.names is not None:
            return cls(sheet, tuple(map(tidy, sheet.names)), ())
        head, keys = sheet.rows(_HEAD), set(map(_key, wanted))
        fill = [sum(bool(tidy(cell)) for cell in row) for row in head]
        if not any(fill):
            raise ValueError(f"{sheet.name} is empty")
        usual = max((x for x in fill if x), key=lambda x: (fill.count(x), x))

        def rank(i: int) -> tuple[int, bool]:
            unnamed_index = not tidy(head[i][0])
            return len(keys & set(map(_key, head[i]))), fill[i] + unnamed_index >= max(usual, 2)

        header = max(range(len(head)), key=rank)
        return cls(sheet, tuple(map(tidy, head[header])), tuple(head[: header + 1]))

    @property
    def named(self) -> list[str]:
        """The names of the columns that have one."""
        return [name for name in self.names if name]

    def has(self, name: str) -> bool:
        """Whether there is such a column."""
        return _key(name) in map(_key, self.names)

    def place(self, name: str) -> int:
        """The position of a column. Case and spacing matter only where they tell two apart."""
        places = [i for i, x in enumerate(self.names) if x == name]
        places = places or [i for i, x in enumerate(self.names) if _key(x) == _key(name)]
        if len(places) != 1:
            hint = ". If they are run together, give --separator" if len(self.named) < 3 else ""
            raise ValueError(
                f"{self.sheet.name} has {'more than one' if places else 'no'} column {name!r}; "
                f"its columns are {checks.examples(self.named, 40)}{hint}"
            )
        return places[0]

    def count(self, names: Sequence[str]) -> tuple[pd.DataFrame, pd.Series, list[str]]:
        """The distinct values of some columns, sorted; how many records have each; any remarks."""
        raw = self.sheet.raw
        chosen = [raw[self.place(name)] for name in names]
        repeats = " AND ".join(f"{c} IS NOT DISTINCT FROM ?" for c in raw)
        tidied = (f"nullif(nfc_normalize(trim({c})), '')" for c in chosen)
        query = f"""
            SELECT {", ".join(tidied)}, kind, size FROM (
                SELECT {", ".join(set(chosen))}, {self._kind()} AS kind, count(*) AS size
                FROM cells WHERE NOT ({" OR ".join(["false", *[repeats] * len(self.above)])})
                GROUP BY ALL
            ) ORDER BY ALL"""
        frame = self.sheet.database.execute(query, [x for row in self.above for x in row]).df()
        cells = frame.iloc[:, :-2].set_axis(list(names), axis=1)
        kept, notes = self._sift(frame["kind"], frame["size"], cells)
        if not kept.any():
            raise ValueError(f"{self.sheet.name} has no records below its header")
        return cells[kept], frame["size"][kept], notes

    def _kind(self) -> str:
        """SQL that marks a row that starts like a total or a note, is too long, or has one cell."""
        raw, named = self.sheet.raw, [i for i, name in enumerate(self.names) if name]
        first = raw[named[0]]
        others = [c for c in reversed(raw) if c != first]
        # Testing the first letter spares most rows the regular expression.
        return f"""CASE
            WHEN (ascii({first}) | 32) IN ({", ".join(str(ord(x)) for x in "gnst")})
                AND regexp_full_match({first}, '(?i){TOTAL} *|(source|note)s?:.*')
                THEN 'remark:' || {first}
            WHEN NOT ({_blank(raw[named[-1] + 1 :])})
                THEN 'long:' || concat_ws(' ', {", ".join(raw)})
            WHEN {_blank(others)} THEN 'lone:' || coalesce({first}, '')
            END"""

    def _sift(
        self, kind: pd.Series, size: pd.Series, cells: pd.DataFrame
    ) -> tuple[pd.Series, list[str]]:
        """Which groups of rows are records, and remarks on those that are not."""
        odd = kind.dropna().astype(str).str.strip()
        if len(long := odd[odd.str.startswith("long:")]):
            raise ValueError(
                f"{self.sheet.name} has a row with more values than its header has names: "
                f"{long.min()[5:][:80]!r}. Put quotes around a value that holds the separator"
            )
        text = odd.str.partition(":").get(2, odd)
        # A total or a footnote stands once. A label that recurs is a category.
        once = size[odd.index].groupby(text).transform("sum") == 1
        once &= ~text.isin(cells.drop(odd.index).to_numpy().ravel() if once.any() else ())
        wordy = text.str.contains(rf"^{TOTAL}$|^[#*`]|\S[ :]+\S", case=False)
        remarks = once & (odd.str.startswith("remark:") | (wordy & (len(self.named) > 1)))
        kept = pd.Series(True, kind.index)
        kept[odd.index[remarks | (text == "")]] = False
        if not remarks.any():
            return kept, []
        skipped = checks.examples(sorted(text[remarks]), 5)
        return kept, [f"Skipped as totals or footnotes in {self.sheet.name}: {skipped}."]

    def frame(self, names: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
        """Some columns, with a row for each record in sorted order, and any remarks."""
        cells, size, notes = self.count(list(dict.fromkeys(names)))
        return cells.loc[cells.index.repeat(size)].reset_index(drop=True), notes


def _blank(columns: Sequence[str]) -> str:
    """SQL for: these columns hold nothing but spaces."""
    tests = [f"({c} IS NULL OR ({c} < '!' AND trim({c}) = ''))" for c in columns]
    return " AND ".join(tests) or "true"


def _key(name: str | None) -> str:
    return " ".join(tidy(name).replace("_", " ").casefold().split())
