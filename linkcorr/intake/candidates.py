"""The pairs of records that a linker proposed, with the two files, read and checked."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array, as_pandas
from linkcorr.common.ends import OTHER, Side
from linkcorr.intake import linkers
from linkcorr.intake.columns import ROW_NUMBERS, Fields, plain_name
from linkcorr.intake.comparisons import find_comparisons, levels_of
from linkcorr.intake.ids import id_columns, splink_stems
from linkcorr.intake.records import as_file, indexed_by_id, locate_ids, locate_rows, with_index
from linkcorr.intake.unnamed import refuse_unnamed_score
from linkcorr.intake.verdicts import SCORES, Choice, find_columns, read_verdicts

_MUCH_SMALLER = 0.9

_RULES: dict[Side | None, str] = {
    None: "Assumed: a record of either file has at most one match.",
    "a": "Assumed: a record of file a may have several matches, and one of file b at most one.",
    "b": "Assumed: a record of file b may have several matches, and one of file a at most one.",
}


class Candidates:
    """The pairs that a linker proposed, before conflicts between them were resolved.

    Parameters
    ----------
    pairs
        A frame with a column of ids for each file; a two-level MultiIndex of those ids, as
        recordlinkage gives; or a Series of scores or a frame on such an index.
    a, b
        The two files, whole, indexed by record id. Records in no pair are counted from them.
    score
        The column of scores, or False for none. By default one that a known linker writes. Pairs
        that have none, but another column that could be one, are refused.
    lower_is_better
        Whether the score is a distance or a rank.
    threshold
        Leave out the pairs with a worse score. If the score is Splink's ``match_weight``, this is
        the least match probability.
    flag
        The column that says which pairs the linker accepted. By default one with a name such as
        ``selected``; False for none.
    many
        A file whose records may have several true matches, as a person has hospital episodes.
        By default each record of both files has at most one.
    comparisons
        The columns that say how far each pair agrees on a field. By default Splink's and
        fastLink's ``gamma`` columns, and those from 0 to 1 that are named after a field.
    ids
        The columns of ids in ``a`` and in ``b``. By default their names tell, or they come first.
    row_numbers
        Whether those hold row numbers from 1. By default, only under the names that reclin2 and
        fastLink give them.
    side
        The file whose records' neighbours are counted: ``a``, unless ``b`` has under 90% as many
        records. With ``many`` it is the other file.

    Attributes
    ----------
    in_a, in_b
        The position of each pair's records in the files. Pairs are sorted by these.
    scores, score_name
        Each pair's score, turned so that higher is better, and its column; or None.
    linker_probability
        The linker's own probability of a match for each pair, or None.
    levels
        For each comparison, the level of each pair, from 0.
    accepted
        Whether the linker would call each pair a link: by its flag; or else, without a threshold,
        by a probability of at least 1/2. The others remain as candidates.
    notes
        Sentences that say what was read.
    """

    a_name: str | None = None

    def __init__(
        self,
        pairs: pd.DataFrame | pd.Series | pd.MultiIndex,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        score: Choice = None,
        lower_is_better: bool = False,
        threshold: float | None = None,
        flag: Choice = None,
        many: Side | None = None,
        comparisons: Sequence[Hashable] | None = None,
        ids: Sequence[Hashable] | None = None,
        row_numbers: bool | None = None,
        side: Side | None = None,
    ) -> None:
        a, b, frame = as_file("a", a), as_file("b", b), _as_frame(pairs)
        if isinstance(pairs, pd.Series) and score is None:
            score = frame.columns[0]
        checks.number_of_pairs(len(frame))
        fields = Fields.of([*a.columns, *a.index.names], [*b.columns, *b.index.names])
        columns = find_columns(frame, score, flag, fields)
        ids_a, ids_b = id_columns(frame, ids, (a, b), columns.names)
        used = [ids_a.name, ids_b.name, *columns.names]
        if score is None and columns.score is None:
            refuse_unnamed_score(frame, used, fields)
        compared = find_comparisons(frame, comparisons, used, fields)

        stated = row_numbers is not None
        numbered = bool(row_numbers) if stated else (ids_a.name, ids_b.name) in ROW_NUMBERS.values()
        if numbered:
            in_a = locate_rows("a", ids_a, a, stated=stated)
            in_b = locate_rows("b", ids_b, b, stated=stated)
        else:
            if ids_a.name in frame.columns:
                a, b = indexed_by_id("a", a, ids_a), indexed_by_id("b", b, ids_b)
            in_a, in_b = locate_ids("a", ids_a, a, b), locate_ids("b", ids_b, b, a)
        notes = [_ids_note(ids_a.name, ids_b.name, a, b, row_numbers=numbered)]

        if not (linked := (in_a >= 0) & (in_b >= 0)).any():
            raise ValueError("there are no pairs")
        if not linked.all():
            frame = frame.loc[linked, frame.columns.isin([*columns.names, *compared])]
            in_a, in_b = in_a[linked], in_b[linked]
            notes.append(f"Left out: {(~linked).sum():,} rows with no id in one of the files.")

        linker = read_verdicts(frame, columns, threshold, notes, lower_is_better=lower_is_better)
        order = _sorting(in_a, in_b, a, b)
        if not linker.kept.all():
            order = order[linker.kept[order]]
        in_a = in_a[order]  # one at a time, so that each unsorted array can go
        in_b = in_b[order]

        self.a, self.b = a, b
        self.in_a: Array = in_a
        self.in_b: Array = in_b
        self.scores: Array | None = None if linker.scores is None else linker.scores[order]
        self.score_name: Hashable | None = columns.flag if columns.score is None else columns.score
        self.linker_probability: Array | None = (
            None if linker.probability is None else linker.probability[order]
        )
        self.accepted: Array = linker.accepted[order]
        self.levels = tuple(levels_of(checks.column(frame, x, "pairs"), order) for x in compared)
        if compared:
            notes.append(f"Comparisons: {checks.examples(compared, 20)}.")
        self.notes = tuple(notes)
        smaller: Side = "b" if len(b) < _MUCH_SMALLER * len(a) else "a"
        self.side = checks.choice("side", side or smaller, ("a", "b"))
        if side is not None and side == many:
            raise ValueError(f"side= must be the file with one match for a record, not {many!r}")
        self._assume(many)

    def _assume(self, many: Side | None) -> None:
        """Set the rule of how many matches a record can have, and say so in the notes."""
        self.many = checks.choice("many", many, _RULES)
        if many is not None:
            self.side = OTHER[many]
        self.notes = (*(note for note in self.notes if note not in _RULES.values()), _RULES[many])

    @classmethod
    def from_splink(
        cls,
        predictions: object,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        a_name: str | None = None,
        threshold: float | None = None,
        id_column: str | None = None,
        source_column: str | None = None,
        **options: Any,
    ) -> Self:
        """From the result of Splink's ``predict`` or ``deterministic_link``, or a frame of it.

        Parameters
        ----------
        a_name
            The name that Splink knows ``a`` by. It is needed because Splink puts the
            alphabetically first dataset on the left, whichever was passed first.
        threshold
            Leave out the pairs with a lower match probability. By default all are candidates, and
            those from 1/2 up are the linker's links.
        id_column, source_column
            Splink's ``unique_id_column_name`` and ``source_dataset_column_name``. By default they
            are found by their place. The files have their ids in that column, or in their index.

        The other ``options`` are those of `Pairs`.
        """
        frame = as_pandas("predictions", predictions)
        stems = splink_stems(frame, id_column, source_column)
        if stems is None:
            raise ValueError(
                "the predictions must link two datasets, and name them in two columns; give "
                f"source_column=. They have {checks.examples(frame.columns, 40)}"
            )
        id_column, source_column = stems
        oriented = linkers.orient_splink(frame, id_column, source_column, a_name)
        a, b = with_index(as_pandas("a", a), id_column), with_index(as_pandas("b", b), id_column)
        pairs = cls(oriented, a, b, ids=("a", "b"), threshold=threshold, **options)
        if within := len(frame) - len(oriented):
            pairs.notes += (f"Left out: {within:,} pairs within one dataset.",)
        return pairs._read_as(
            f"Ids: Splink's '{id_column}_l' and '{id_column}_r', with file a the dataset "
            f"{a_name or 'a'!r} of {source_column!r}.",
            a_name,
        )

    @classmethod
    def from_reclin2(
        cls, pairs: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame, **options: Any
    ) -> Self:
        """From reclin2's pairs, whose ``.x`` and ``.y`` are row numbers from 1.

        The files must be in the order in which reclin2 saw them. The ``options`` are those of
        `Pairs`, where ``flag`` is the variable that ``select_threshold``, ``select_greedy`` or
        ``select_n_to_m`` wrote.
        """
        return cls(pairs, a, b, ids=ROW_NUMBERS["reclin2"], row_numbers=True, **options)

    @classmethod
    def from_fastlink(
        cls, matches: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame, **options: Any
    ) -> Self:
        """From fastLink's ``matches``, whose ``inds.a`` and ``inds.b`` are row numbers from 1.

        The files must be in the order in which fastLink saw them. A column ``posterior`` is the
        score, and those of ``patterns`` are the comparisons. Link with ``dedupe.matches = FALSE``
        and ``threshold.match = 0.001``, to keep the rival pairs and the missed matches. The
        ``options`` are those of `Pairs`.
        """
        return cls(matches, a, b, ids=ROW_NUMBERS["fastLink"], row_numbers=True, **options)

    @classmethod
    def from_clusters(
        cls,
        clusters: object,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        a_name: str | None = None,
        cluster_column: Hashable | None = None,
        id_column: Hashable | None = None,
        source_column: Hashable | None = None,
        many: Side | None = None,
        side: Side | None = None,
    ) -> Self:
        """From clusters, as Splink, dedupe and zingg write them, with a row for each record.

        Every record of ``a`` is paired with every record of ``b`` in its cluster, with no score.

        Parameters
        ----------
        a_name
            The value of ``source_column`` that marks the records of ``a``.
        cluster_column, id_column, source_column
            By default those that these linkers write, with the ids in ``unique_id`` or ``id``.
        """
        frame = as_pandas("clusters", clusters)
        a, b = as_pandas("a", a), as_pandas("b", b)
        names = linkers.cluster_columns(
            frame, cluster_column, id_column, source_column, (a.index.name, b.index.name)
        )
        cluster, ids, source = (frame[name] for name in names)
        found = linkers.pairs_in_clusters(cluster, ids, source, a_name)
        a, b = with_index(a, ids.name), with_index(b, ids.name)
        return cls(found, a, b, ids=("a", "b"), many=many, side=side)._read_as(
            f"Pairs: the records that share a cluster in {cluster.name!r}, with their ids in "
            f"{ids.name!r}, and file a the value {a_name or 'a'!r} of {source.name!r}.",
            a_name,
        )

    def _read_as(self, note: str, a_name: str | None) -> Self:
        """Replace the note on the ids, which were rearranged before they were read."""
        self.notes, self.a_name = (note, *self.notes[1:]), a_name
        return self

    def __len__(self) -> int:
        return len(self.in_a)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs between files of {len(self.a):,} and {len(self.b):,} records>"

    @property
    def files(self) -> dict[Side, pd.DataFrame]:
        """Both files, by their names."""
        return {"a": self.a, "b": self.b}

    @property
    def counts(self) -> pd.Series:
        """The number of candidates of every record of the file named by ``side``."""
        ids, records = self.files[self.side].index, self.in_a if self.side == "a" else self.in_b
        return pd.Series(np.bincount(records, minlength=len(ids)), ids, name="neighbours")


def _as_frame(pairs: object) -> pd.DataFrame:
    if isinstance(pairs, pd.MultiIndex):
        return pd.DataFrame(index=pairs)
    if isinstance(pairs, pd.Series):
        if pd.api.types.is_bool_dtype(pairs):
            raise ValueError("pairs is a Series of True and False; pass pairs.index[pairs]")
        return pairs.to_frame(pairs.name if plain_name(pairs.name) in SCORES else "score")
    if isinstance(pairs, list | tuple | np.ndarray):
        raise ValueError("pairs must be a two-level MultiIndex, or a frame with two columns of ids")
    return as_pandas("pairs", pairs)


def _sorting(in_a: Array, in_b: Array, a: pd.DataFrame, b: pd.DataFrame) -> Array:
    """The order by a and then by b, so that nothing depends on the order of the pairs."""
    key = in_a * np.int64(len(b)) + in_b
    order = np.argsort(key)
    key.sort()
    if len(repeats := order[1:][key[1:] == key[:-1]][:4]):
        ids = zip(a.index[in_a[repeats]].tolist(), b.index[in_b[repeats]].tolist(), strict=True)
        raise ValueError(f"pairs lists some pairs more than once, such as {checks.examples(ids)}")
    return order


def _ids_note(
    in_a: Hashable, in_b: Hashable, a: pd.DataFrame, b: pd.DataFrame, *, row_numbers: bool
) -> str:
    if row_numbers:
        return f"Ids: {in_a!r} and {in_b!r} are row numbers, from 1, of file a and of file b."
    own_a, own_b = ("the index" if x.index.name is None else repr(x.index.name) for x in (a, b))
    first = "the first level" if in_a is None else repr(in_a)
    second = "the second level" if in_b is None else repr(in_b)
    return f"Ids: {first} is {own_a} of file a, and {second} is {own_b} of file b."
