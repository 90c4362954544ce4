"""Knowing a file of records again, by its ids and by digests of its columns.

A digest is of a column's pattern: which records share a value. So it holds no value, and is the
same whether the column was read as numbers, text or categories, and however those are labelled.
"""

import json
import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, Side
from linkcorr.intake.records import as_file, ids_of_file

ROW = "row"
"""The name under which the command line numbers, from 1, the rows of a file that has no ids."""

UNCONFIRMED = {
    side: f"No column of file {side} has stayed the same since the matches were saved, so only its "
    "ids show that it has the same records."
    for side in OTHER
}

# These four are part of the stored format.
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_BLANK = ("", "NA", "N/A", "NaN", "nan", "NULL", "None")
_RANKED = 1000
_DIGITS = 16

_MOST_COLUMNS = 50


class Digest(NamedTuple):
    """Of a column's ``pattern``, and of the ``counts`` of its values unless they are all 1."""

    pattern: str
    counts: str | None


class Fit(NamedTuple):
    """A ``file`` in its former order, and its columns that are the ``same`` or have ``changed``.

    Of the latter, those that ``moved`` have the same counts as before, but in other records.
    """

    file: pd.DataFrame
    same: set[Hashable]
    changed: list[Hashable]
    moved: list[Hashable]


@dataclass(frozen=True, eq=False)
class Identity:
    """A file's `plain_ids` with their ``names``, and its columns' digests by `name_digest`."""

    ids: pd.Index
    names: list[str | None]
    digests: dict[str, Digest]

    @classmethod
    def of(cls, file: pd.DataFrame) -> Self:
        """From a file that is indexed by its ids."""
        names = [None if name is None else str(name) for name in file.index.names]
        digests = islice(_digests(file), _MOST_COLUMNS)
        return cls(plain_ids(file.index), names, {name_digest(x): own for x, own in digests})

    @property
    def counts_rows(self) -> bool:
        """Whether the ids run on from 0 or 1, as those of any other file might."""
        return any(self.ids.equals(pd.RangeIndex(len(self.ids)) + first) for first in (0, 1))

    def indexed(self, file: pd.DataFrame) -> pd.DataFrame:
        """A file with its ids on the index, if they are in columns or are its row numbers."""
        if list(file.index.names) == self.names:
            return file
        if all(list(file.columns).count(name) == 1 for name in self.names):
            return file.set_index(self.names)
        from_zero = file.index.name is None and file.index.dtype.kind == "i" and 0 in file.index
        if self.names == [ROW] and self.counts_rows and from_zero:
            return file.set_axis((file.index + self.ids[0]).rename(ROW))
        return file

    def fit(self, file: pd.DataFrame, ids: pd.Index) -> Fit | None:
        """By the columns that have their former names. None if the file's ``ids`` are others."""
        if not ids.equals(self.ids):
            if len(ids) != len(self.ids) or (places := ids.get_indexer(self.ids)).min() < 0:
                return None
            file = file.iloc[places]
        found = Fit(file, set(), [], [])
        known = [name_digest(name) in self.digests for name in file.columns]
        for name, now in _digests(file.loc[:, np.array(known, dtype=bool)]):
            if now == (before := self.digests[name_digest(name)]):
                found.same.add(name)
            else:
                found.changed.append(name)
                if now.counts is not None and now.counts == before.counts:
                    found.moved.append(name)
        return found


def recognised(
    side: Side, file: pd.DataFrame, known: Mapping[Side, Identity]
) -> tuple[pd.DataFrame, list[str]]:
    """The file that was known as ``side``, in its former order, with notes. Others are refused."""
    own, other = known[side], known[OTHER[side]]
    file = own.indexed(as_file(side, file))
    ids = plain_ids(ids_of_file(side, file))
    fit = own.fit(file, ids)
    is_intact = fit is not None and len(fit.same) >= max(len(own.digests), 1)
    if not is_intact and (as_other := other.fit(file, ids)) is not None:
        named_as_other = own.names != other.names == list(file.index.names) != [None]
        if (
            fit is None
            or fit.same < as_other.same
            or (fit.same == as_other.same and named_as_other)
        ):
            raise ValueError(
                f"the file given as {side} was file {OTHER[side]} when the matches were saved: "
                "are the two the wrong way round?"
            )
    if fit is None:
        raise ValueError(_other_ids(side, ids, own))
    _refuse_other_records(side, fit)

    notes = []
    if fit.changed:
        changed = checks.examples(fit.changed, 10)
        notes.append(f"Changed in file {side} since the matches were saved: {changed}.")
    if not fit.same and (fit.changed or (own.counts_rows and own.digests)):
        notes.append(UNCONFIRMED[side])
    return fit.file, notes


def _other_ids(side: Side, ids: pd.Index, known: Identity) -> str:
    now, before = ids.astype(str), known.ids.astype(str)
    differences = [
        f"{words} {len(odd):,} ids, such as {checks.examples(odd)}"
        for words, odd in (("lacks", before[~before.isin(now)]), ("adds", now[~now.isin(before)]))
        if len(odd)
    ]
    named = "" if None in known.names else f" by {checks.examples(known.names)}"
    return (
        f"file {side} is not the one that the matches were saved with. That had {len(before):,} "
        f"records, identified{named or ' by its index'}. This has {len(now):,}, and "
        f"{', and '.join(differences)}"
    )


def _refuse_other_records(side: Side, columns: Fit) -> None:
    """Recoding changes a column's counts or leaves its pattern, and seldom touches every column."""
    if len(columns.moved) > len(columns.same):
        raise ValueError(
            f"file {side} has the same ids as when the matches were saved, but the values of "
            f"{checks.examples(columns.moved, 10)} now belong to other ids. If it was sorted and "
            "numbered afresh, give it in its former order"
        )
    if len(columns.changed) > 1 and not columns.same:
        raise ValueError(
            f"file {side} has the same ids as when the matches were saved, but seems to hold other "
            f"records: {checks.examples(columns.changed, 10)} have changed, and no column is the "
            "same. If they were only recoded, keep one as it was, or give them new names"
        )


def plain_ids(index: pd.Index) -> pd.Index:
    """Ids in a form that does not depend on how they were read: integers if possible, or text."""
    index = index.to_flat_index()
    if index.dtype.kind == "i":
        return pd.Index(index.to_numpy(np.int64))
    texts = [x if isinstance(x, str) else _as_text(x) for x in index.tolist()]
    bare = [text.strip() for text in texts]
    if all(map(_WHOLE.fullmatch, bare)) and (ids := pd.Index(map(int, bare))).is_unique:
        return ids
    for written in (bare, texts):
        if (ids := pd.Index(written, dtype=object)).is_unique:
            return ids
    raise ValueError(
        f"some ids differ only in their type, such as {checks.examples(ids[ids.duplicated()])}; "
        "make them differ as text"
    )


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return json.dumps([_as_text(part) for part in value])
    if isinstance(value, str):
        return value
    return str(value).removesuffix(".0").removesuffix(" 00:00:00")


def name_digest(name: Hashable) -> str:
    """Of a column's name, in any letter case."""
    return _digest(str(name).strip().casefold().encode(errors="replace"))


def _digests(file: pd.DataFrame) -> Iterator[tuple[Hashable, Digest]]:
    """Of the columns that tell something about the records, and whose names tell them apart."""
    shares_name = pd.Index(map(name_digest, file.columns)).duplicated(keep=False)
    for (name, values), unclear in zip(file.items(), shares_name, strict=True):
        with suppress(TypeError):  # values such as lists cannot be compared
            if not unclear and (digest := _column_digest(values)) is not None:
                yield name, digest


def _column_digest(values: pd.Series) -> Digest | None:
    """Where all the values differ they have no pattern but their order."""
    codes, distinct = pd.factorize(values)
    if values.dtype.kind not in "biufmM":  # as pandas would read the text
        read = pd.Series(distinct, dtype=object)
        read = read.mask(read.isin(_BLANK))
        with suppress(ValueError, TypeError):
            read = pd.to_numeric(read)
        merged, distinct = pd.factorize(read)
        codes = np.append(merged, -1)[codes]
    counts = np.bincount(codes + 1)  # of the missing values first
    if np.count_nonzero(counts) < 2:
        return None
    if counts[1:].max() > 1:
        pattern = pd.factorize(codes)[0]  # in which a missing value is like any other
        return Digest(_of_integers(pattern), _of_integers(np.sort(counts[counts > 0])))
    order = _order(distinct[:: -(-len(distinct) // _RANKED)].tolist())
    return None if (np.diff(order) > 0).all() else Digest(_of_integers(order), None)


def _order(values: list[object]) -> Array:
    """As numbers if they all are, whether or not they were read as such, and otherwise as text."""
    texts = [_as_text(value).strip() for value in values]
    try:
        return np.argsort([float(text.replace(",", ".")) for text in texts], kind="stable")
    except ValueError:
        return np.argsort(np.array(texts, dtype=object), kind="stable")


def _of_integers(values: Array) -> str:
    return _digest(values.astype("<i8").tobytes())


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:_DIGITS]
