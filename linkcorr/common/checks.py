"""Checks of input, made once at the edge. Each error names the argument and the value."""

import math
from collections.abc import Collection, Hashable, Iterable
from itertools import islice
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linkcorr.common import limits

Array = NDArray[Any]
Numbers = Any
"""A number or an array of numbers: the formulas work on both."""

T = TypeVar("T")

_CONVERTERS = ("as_pandas_dataframe", "to_pandas", "to_df")  # Splink; polars and Arrow; DuckDB


def is_number(value: Any) -> bool:
    """Whether a value is a finite real number. True and False are not."""
    if isinstance(value, int):
        return not isinstance(value, bool) and value.bit_length() < 1000  # within a float's range
    return isinstance(value, Real) and math.isfinite(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """One finite number from ``low`` to ``high``."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not is_number(value):
        raise ValueError(f"{name} must be one finite number, not {value!r}")
    if value < low:
        raise ValueError(f"{name} must be at least {low:,}, not {value:,}")
    if value > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value:,}")
    return float(value)


def whole(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """One whole number from ``low`` to ``high``."""
    checked = number(name, value, low, high)
    if not checked.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(checked)


def floats(name: str, values: Any) -> Array:
    """An array of floats, in which missing values are NaN."""
    try:
        if hasattr(values, "to_numpy"):
            values = values.astype(float).to_numpy()
        elif np.ma.isMaskedArray(values):
            values = np.ma.filled(values.astype(float), np.nan)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only, with none missing: {error}") from None


def amounts(name: str, values: Any, high: float = math.inf) -> Array:
    """An array of finite numbers from 0 to ``high``."""
    array = floats(name, values)
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    smallest, largest = array.min(), array.max()
    if math.isnan(smallest):
        raise ValueError(f"{name} has missing values (NaN); write 0 where there are none")
    if smallest < 0:
        raise ValueError(f"{name} must not be negative, but holds {smallest:g}")
    if largest == math.inf:
        raise ValueError(f"{name} must be finite, but holds inf")
    if largest > high:
        raise ValueError(f"{name} must be at most {high:,.15g}, but holds {largest:,.15g}")
    return array


def counts(name: str, values: Any, high: float = math.inf) -> Array:
    """An array of whole numbers from 0 to ``high``, as floats."""
    array = amounts(name, values, high)
    fractional = array != np.floor(array)
    if fractional.any():
        kind = "proportions" if array.max() <= 1 else "fractional values"
        raise ValueError(
            f"{name} holds {kind} such as {array[fractional][0]:.10g}; "
            "give unweighted counts, which are whole numbers"
        )
    return array


def link_probability(q: Any, n: float = math.inf, name: str = "q") -> float:
    """A probability of a correct link that is better than chance (thesis, equation 6)."""
    q = number(name, q)
    if q > 1:
        hint = f"; for {q:g}% write {q / 100:g}" if q <= 100 else ""
        raise ValueError(f"{name} is a probability and must be at most 1, not {q:g}{hint}")
    if q <= 1 / n and q != 1:
        chance = "0" if n == math.inf else f"1/n = {1 / n:.3g}, which random linking achieves"
        raise ValueError(f"{name} must be above {chance}, but is {q:g}")
    return q


def error_rate(value: Any) -> float:
    """A share of wrong links."""
    if not 0 <= number("the error rate", value) < 1:
        raise ValueError(
            f"an error rate must be at least 0 and under 1, such as 0.05, not {value:g}"
        )
    return float(value)


def confidence(level: Any) -> float:
    """A confidence level."""
    if not (is_number(level) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}")
    return float(level)


def flag(name: str, value: Any) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: T, options: Collection[Any]) -> T:
    """One of the options."""
    if value not in list(options):
        raise ValueError(f"{name} must be one of {examples(options, 40)}; not {value!r}")
    return value


def several(name: str, values: Any) -> tuple[Any, ...]:
    """One value or a list of them, as a tuple that is not empty."""
    listed = tuple(values) if np.iterable(values) and not isinstance(values, str) else (values,)
    if not listed:
        raise ValueError(f"{name} is empty; give at least one value")
    return listed


def column(frame: Any, name: Any, owner: str) -> Any:
    """A column of a DataFrame, or an error that lists those it has."""
    if list(frame.columns).count(name) != 1:
        raise ValueError(
            f"{owner} must have one column {name!r}; its columns are {examples(frame.columns, 40)}"
        )
    return frame[name]


def examples(values: Iterable[Any], most: int = 3) -> str:
    """The first few values, quoted for a message."""
    first = [v.item() if isinstance(v, np.generic) else v for v in islice(values, most + 1)]
    return ", ".join(map(repr, first[:most])) + (", ..." if len(first) > most else "")


def as_pandas(name: str, frame: object) -> pd.DataFrame:
    """A pandas frame, from one of pandas, polars, Arrow, DuckDB or Splink."""
    if isinstance(frame, pd.DataFrame):
        return frame
    for method in _CONVERTERS:
        if hasattr(frame, method):
            try:
                converted = getattr(frame, method)()
            except ImportError as error:
                raise ValueError(f"{name} cannot be turned into a pandas frame: {error}") from None
            if isinstance(converted, pd.DataFrame):
                return converted
    raise ValueError(f"{name} must be a DataFrame, not {type(frame).__name__}")


def number_of_pairs(pairs: int) -> None:
    """Refuse more candidate pairs than the limit."""
    if pairs > limits.PAIRS:
        raise ValueError(
            f"{pairs:,} pairs are past the limit of {limits.PAIRS:,}; have the linker leave out "
            "the hopeless ones, or treat regions that no pair crosses one at a time"
        )


def table_size(rows: int, cols: int, blocks: int = 1) -> None:
    """Refuse a table past the limits, before it is built."""
    if rows * cols > limits.CELLS:
        raise ValueError(
            f"the table has {rows:,} x {cols:,} cells, past the limit of {limits.CELLS:,}; "
            "is one variable an identifier or a measurement that needs classes?"
        )
    if rows * cols * blocks > limits.BLOCK_CELLS:
        raise ValueError(
            f"{blocks:,} blocks of {rows:,} x {cols:,} cells are past the limit of "
            f"{limits.BLOCK_CELLS:,} cells in all; merge the blocks that share a q"
        )


def no_identifier(name: Hashable, categories: int, records: float) -> None:
    """Refuse a variable in which nearly every one of many records has a category of its own."""
    if categories > max(limits.CATEGORIES, 0.9 * records):
        raise ValueError(
            f"{name!r} has {categories:,} categories among {records:,.0f} records; is it an "
            "identifier, or a measurement that needs classes?"
        )
