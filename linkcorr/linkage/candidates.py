"""The pairs of records that a linker proposed, with the two files, read and checked."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array

Side = Literal["a", "b"]

SCORES = ("score", "match_probability", "match_weight", "weights", "weight", "mpost", "posterior")
"""Columns that are taken as the score without being named."""

_MUCH_SMALLER = 0.9


class Candidates:
    """The pairs that a linker accepted, before conflicts between them were resolved.

    Parameters
    ----------
    pairs
        A two-level MultiIndex of ids in ``a`` and ``b``, as recordlinkage gives; a Series of scores
        or a frame on such an index; or a frame whose first two columns are those ids.
    a, b
        The two files, whole, indexed by record id. Records in no pair are counted from them.
    score
        The column of scores, in which higher is better. By default one named as in `SCORES`, or
        else the only numeric column beside the ids.
    side
        The file whose records' neighbours are counted: ``a``, unless ``b`` has under 90% as many
        records. The model assumes that the other file holds nearly all of this one's entities.
    """

    def __init__(
        self,
        pairs: Any,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        score: Hashable | None = None,
        side: Side | None = None,
    ) -> None:
        ids, scores = _unpack(pairs, score)
        for name, file in (("a", a), ("b", b)):
            _check_file(name, file)
        in_a, in_b = _locate(ids[0], "a", a, b), _locate(ids[1], "b", b, a)
        key = in_a * len(b) + in_b
        order = np.argsort(key)  # so that nothing depends on the order of the pairs
        if len(repeats := order[1:][np.diff(key[order]) == 0]):
            examples = checks.examples(zip(*(x[repeats].tolist() for x in ids), strict=True))
            raise ValueError(f"pairs lists some pairs more than once, such as {examples}")
        self.a, self.b = a.copy(deep=False), b.copy(deep=False)
        self.in_a: Array = in_a[order]
        self.in_b: Array = in_b[order]
        self.scores = None if scores is None else scores[order]
        self.score_name: Hashable | None = score
        self.linker_probability: Array | None = None
        self.accepted: Array = np.ones(len(order), dtype=bool)
        self.notes: tuple[str, ...] = ()
        smaller: Side = "b" if len(b) < _MUCH_SMALLER * len(a) else "a"
        self.side = checks.choice("side", side or smaller, ("a", "b"))

    @classmethod
    def from_splink(
        cls,
        predictions: Any,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        a_name: str | None = None,
        threshold: float | None = None,
        id_column: str = "unique_id",
        side: Side | None = None,
    ) -> Self:
        """From the result of Splink's ``predict``, or a frame of it.

        ``a_name`` is the name that Splink knows ``a`` by. It is required because Splink puts the
        alphabetically first dataset on the left, whichever was passed first. ``threshold`` is the
        least match probability of a link. It is required because the predictions hold every pair
        that passed the blocking rules. The files' ids are in ``id_column``, or else in their index.
        """
        if threshold is None:
            raise ValueError(
                "threshold is required: Splink's predictions are candidates, not links. "
                "Give the least match probability that you accept"
            )
        frame = (
            predictions
            if isinstance(predictions, pd.DataFrame)
            else predictions.as_pandas_dataframe()
        )
        left, right, source_l, source_r, probability = (
            checks.column(frame, name, "the predictions") for name in splink_columns(id_column)
        )
        names = sorted(map(str, pd.concat([source_l, source_r]).unique()))
        if len(names) != 2 or (source_l == source_r).any():
            raise ValueError(
                f"the predictions must link two datasets (link_type 'link_only'), and only those; "
                f"they have {checks.examples(names)}"
            )
        a_is_left = source_l.astype(str) == checks.choice("a_name", a_name, names)
        ids = {"a": left.where(a_is_left, right), "b": right.where(a_is_left, left)}
        accepted = probability >= checks.number("threshold", threshold, 0, 1)
        a, b = (x.set_index(id_column) if id_column in x else x for x in (a, b))
        return cls(pd.DataFrame({**ids, "score": probability})[accepted], a, b, side=side)

    def __len__(self) -> int:
        return len(self.in_a)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs between files of {len(self.a):,} and {len(self.b):,} records>"

    @property
    def sides(self) -> tuple[Array, Array]:
        """Each pair's record in the file whose neighbours are counted, and in the other file."""
        return (self.in_a, self.in_b) if self.side == "a" else (self.in_b, self.in_a)

    @cached_property
    def counts(self) -> pd.Series:
        """The number of neighbours of every record of the file named by ``side``."""
        ids = (self.a if self.side == "a" else self.b).index
        return pd.Series(np.bincount(self.sides[0], minlength=len(ids)), ids, name="neighbours")


def splink_columns(id_column: str) -> list[str]:
    """The columns of Splink's predictions that are needed."""
    sided = [f"{name}_{side}" for name in (id_column, "source_dataset") for side in "lr"]
    return [*sided, "match_probability"]


def _unpack(pairs: Any, score: Hashable | None) -> tuple[list[pd.Index], Array | None]:
    """The ids in each file, and the scores."""
    if isinstance(pairs, pd.MultiIndex):
        pairs = pd.DataFrame(index=pairs)
    elif isinstance(pairs, pd.Series) and pairs.dtype == bool:
        raise ValueError(
            "pairs is a Series of True and False; pass pairs.index[pairs] for the links"
        )
    elif isinstance(pairs, pd.Series):
        pairs, score = pairs.to_frame("score"), "score"
    if isinstance(pairs, pd.DataFrame) and pairs.index.nlevels == 2:
        ids, rest = [pairs.index.get_level_values(i) for i in (0, 1)], pairs
    elif isinstance(pairs, pd.DataFrame) and pairs.shape[1] >= 2:
        if "source_dataset_l" in pairs:
            raise ValueError("these are Splink's predictions; read them with Pairs.from_splink")
        ids, rest = [pd.Index(pairs.iloc[:, i]) for i in (0, 1)], pairs.iloc[:, 2:]
    else:
        raise ValueError("pairs must be a two-level MultiIndex, or a frame with two columns of ids")
    if not len(pairs):
        raise ValueError("there are no pairs")
    if score is None:
        named = [name for known in SCORES for name in rest if str(name).lower() == known]
        numeric = list(rest.select_dtypes("number"))
        score = next(iter(named or numeric * (len(numeric) == 1)), None)
    if score is None:
        return ids, None
    scores = checks.floats("score", checks.column(rest, score, "pairs"))
    if np.isnan(scores).any():
        raise ValueError(
            f"the score {score!r} is missing for {np.isnan(scores).sum():,} of the pairs"
        )
    return ids, scores


def _check_file(name: str, file: pd.DataFrame) -> None:
    if not isinstance(file, pd.DataFrame):
        raise ValueError(
            f"{name} must be a DataFrame indexed by record id, not {type(file).__name__}"
        )
    if file.index.to_flat_index().hasnans:
        raise ValueError(f"file {name} has records with no id")
    if file.index.has_duplicates:
        repeated = checks.examples(file.index[file.index.duplicated()].unique())
        raise ValueError(f"file {name} repeats some ids, such as {repeated}")


def _locate(ids: pd.Index, name: str, file: pd.DataFrame, other: pd.DataFrame) -> Array:
    places = file.index.get_indexer(ids)
    if (unknown := places < 0).any():
        hint = (
            "They are all in the other file: are the two the wrong way round?"
            if ids.isin(other.index).all()
            else f"Its ids look like {checks.examples(file.index)}"
        )
        raise ValueError(
            f"{unknown.sum():,} of the pairs have an id that is not in file {name}, such as "
            f"{checks.examples(ids[unknown].unique())}. {hint}"
        )
    return np.asarray(places, dtype=np.int64)
