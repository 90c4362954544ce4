"""What the R package calls: `run`, with the name of a function here or of a method."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

import linkcorr as lc
from linkcorr.common import checks
from linkcorr.intake.columns import first_named, row_number_columns
from linkcorr.results.association import IndependenceTest
from linkcorr.results.coefficients import INTERCEPT, Coefficients
from r_compat.bridge.columns import Packed, pack_frame, unpack_column, unpack_frame
from r_compat.bridge.messages import in_r
from r_compat.bridge.results import covariance_of, limits_of, pack_estimate


def run(name: str, args: list[Any], options: dict[str, Any]) -> Packed:
    """The ``value`` or the ``error``, and any ``warnings``. A method is of the first argument."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            args = _from_r(args)
            function = _FUNCTIONS.get(name) or getattr(args.pop(0), name)
            outcome = {"value": _to_r(function(*args, **_from_r(options or {})))}
        except (ValueError, TypeError, OSError) as error:
            needs_review = isinstance(error, lc.NeedsReview)
            outcome = {"error": in_r(str(error)), "needs_review": needs_review}
    return outcome | {"warnings": [in_r(str(x.message)) for x in caught]}


def _from_r(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # R's 1 is a double
    if isinstance(value, list):
        return [_from_r(x) for x in value]
    if not isinstance(value, dict):
        return value
    match value.get(".kind"):
        case "frame":
            return unpack_frame(value)
        case "matched":
            return lc.MATCHED
    return {key: _from_r(x) for key, x in value.items()}


def _to_r(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return pack_frame(value)
    if isinstance(value, lc.Estimate):
        return pack_estimate(value)
    if isinstance(value, IndependenceTest):
        return {"title": value.title, "figures": pack_frame(value.to_frame()), "python": value}
    if isinstance(value, list | tuple):
        return [_to_r(x) for x in value]
    return str(value) if isinstance(value, str) else value


def _by_id(side: str, file: pd.DataFrame, column: str | None) -> pd.DataFrame:
    """Indexed by that column, or else by R's row numbers."""
    if column is None:
        return file.set_axis(pd.RangeIndex(1, len(file) + 1))
    checks.column(file, column, f"file {side}")
    return file.set_index(column)


def _id_column(side: str, file: pd.DataFrame, in_pairs: list[str]) -> str:
    shared = [name for name in in_pairs if name in file.columns]
    found = shared[0] if len(shared) == 1 else first_named(file, [f"id_{side}", "id", "unique_id"])
    if found is None:
        raise ValueError(
            f"name the column of file {side} that has its ids with {side}_id=, or pass "
            "row_numbers=True if the pairs hold row numbers"
        )
    return str(found)


def candidate_pairs(
    pairs: pd.DataFrame,
    a: pd.DataFrame,
    b: pd.DataFrame,
    a_id: str | None = None,
    b_id: str | None = None,
    **options: Any,
) -> lc.Pairs:
    """An R data frame has no index, so its ids are a column, or the pairs hold row numbers."""
    if "ids" not in options and row_number_columns(pairs):
        options.setdefault("row_numbers", True)
    if not options.get("row_numbers"):
        in_pairs = list(options.get("ids", pairs.columns[:2]))
        a_id, b_id = a_id or _id_column("a", a, in_pairs), b_id or _id_column("b", b, in_pairs)
    return lc.Pairs(pairs, _by_id("a", a, a_id), _by_id("b", b, b_id), **options)


def load(path: str, a: pd.DataFrame, b: pd.DataFrame) -> lc.Matches:
    """Ids that had a name are found in the column of that name."""
    return lc.load(path, _by_id("a", a, None), _by_id("b", b, None))


def derive(
    linked: lc.LinkedData, name: str, needs: list[str], function: Callable[[Packed], Packed]
) -> lc.LinkedData:
    """With a column that a function in R makes of the columns that it ``needs``."""

    def through_r(frame: pd.DataFrame) -> pd.Series:
        column = function(pack_frame(frame[needs]))
        if "error" in column:
            raise ValueError(column["error"])
        return unpack_column(column)

    return linked.assign(**{name: through_r})


def model(
    linked: lc.LinkedData, method: str, formula: str, plain: list[str], **options: Any
) -> Coefficients:
    """A model with R's names for its terms. To R, logicals among the ``plain`` are factors."""
    outcome, tilde, terms = formula.rpartition("\n~")
    for name in plain:
        if pd.api.types.infer_dtype(linked._rows.columns.find(name).values) == "boolean":
            terms = terms.replace(f"`{name}`", f"C(`{name}`)")
    fit: Coefficients = getattr(linked, method)(outcome + tilde[1:] + terms, **options)
    return replace(fit, rows=fit.rows.map(_term_in_r))


def _term_in_r(term: str) -> str:
    if term == INTERCEPT:
        return "(Intercept)"
    term = re.sub(
        r"(^|:)C\((.*?)\)\[(?:T\.)?(True|False)\]", lambda x: x[1] + x[2] + x[3].upper(), term
    )
    return re.sub(r"\[(?:T\.)?(.*?)\](?=:|$)", r"\1", term)


def _q(q: Any) -> Any:
    return lc.Audit(**q) if isinstance(q, dict) and set(q) == {"correct", "checked"} else q


def correct_table(
    counts: pd.DataFrame, rows: pd.DataFrame, cols: pd.DataFrame, q: Any, **options: Any
) -> lc.Correction:
    """Of R's two-way table, whose labels come as frames of one column."""
    index, columns = (pd.Index(x.iloc[:, 0]) for x in (rows, cols))
    return lc.correct(pd.DataFrame(counts.to_numpy(), index, columns), _q(q), **options)


def describe(x: lc.Pairs | lc.Matches | lc.LinkedData) -> str:
    """What ``print`` shows."""
    if isinstance(x, lc.Pairs):
        return "\n".join([repr(x).strip("<>"), *x.notes])
    return x.summary()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (candidate_pairs, load, derive, model, correct_table, describe)},
    "correct_links": lambda links, q, **options: lc.correct_links(links, q=_q(q), **options),
    "example_files": lambda name: [file.reset_index() for file in lc.example_files(name)],
    "columns": lambda linked: linked.columns,
    "probabilities": lambda matches: matches.probability.reset_index(),
    "limits": limits_of,
    "covariance": covariance_of,
}
