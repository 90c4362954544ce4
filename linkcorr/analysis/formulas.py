"""A model's formula, as formulaic reads it: its matrix, and the columns of each of its terms.

Only the text of the formula is evaluated. A column's name and a category's label are looked up.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor, Term

from linkcorr.analysis import variables
from linkcorr.analysis.columns import Column
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Variable

_WORD = re.compile(r"""`([^`]*)`|'[^']*'|"[^"]*"|(?<![\w.])(\w+)\b(?!\s*(?:\(|=[^=]))""")
"""A name between backticks, or a word that is no text, attribute, function or keyword."""


@dataclass(frozen=True, eq=False)
class Part:
    """One side of a formula, with the ``terms``: for each, a column for each of its factors."""

    formula: SimpleFormula
    terms: list[list[Column]]
    frame: pd.DataFrame

    @classmethod
    def of(cls, formula: SimpleFormula, data: Rows) -> Self:
        """For the rows of some linked data."""
        factors = {
            x: _column(x, data)
            for term in formula
            for x in term.factors
            if x.eval_method is not Factor.EvalMethod.LITERAL
        }
        terms = [[factors[x] for x in term.factors if x in factors] for term in formula]
        width = sum(prod(_width(values) for _, values in term) for term in terms)
        if width > limits.TERMS:
            raise ValueError(
                f"the formula has about {width:,} coefficients, past the limit of "
                f"{limits.TERMS:,}; merge some categories, or leave out an interaction"
            )
        return cls(
            formula,
            terms,
            _frame(data, {name for x in factors for name in _names(x, data)}, data.records),
        )

    def missing(self) -> Array:
        """NaN for each row that lacks a value, and otherwise 0."""
        return np.where(self.frame.isna().any(axis=1), np.nan, 0)

    def matrix(self, used: Array) -> tuple[Array, pd.Index]:
        """X [row, coefficient] for some rows, and the names of the coefficients."""
        matrix = _evaluated(self.formula, self.frame.iloc[used], output="numpy")
        x, names = (
            np.asarray(matrix, dtype=float),
            pd.Index(matrix.model_spec.column_names, name="term"),
        )
        if len(bad := names[~np.isfinite(x).all(axis=0)]):
            raise ValueError(
                f"{checks.examples(bad)} is not a finite number in every row, as with the logarithm "
                "of 0. Derive it with assign, and make it missing there"
            )
        return x, names


def parsed(text: str) -> tuple[SimpleFormula | None, SimpleFormula]:
    """What stands to the left of the ~, if there is one, and what stands to the right."""
    if not isinstance(text, str):
        raise ValueError(f"the formula must be text, such as 'cost ~ smoker + age', not {text!r}")
    with _explained(text):
        formula = Formula(text)
    left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
    if not isinstance(right, SimpleFormula) or not isinstance(left, SimpleFormula | None):
        raise ValueError(f"the formula {text!r} must have one part on each side, without |")
    return left, right


def _names(factor: Factor, data: Rows) -> set[str]:
    """Of the columns that it reads. formulaic's own list lacks those inside a spline."""
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        return {factor.expr}
    words = {quoted or plain for quoted, plain in _WORD.findall(factor.expr)}
    return {word for word in words if data.columns.named(word)}


def _column(factor: Factor, data: Rows) -> Column:
    """The factor's values for every record of its source, as the weights would learn them."""
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        column = data.columns.find(factor.expr)
        if column.values.dtype.kind in "mM":
            variables.numbers(column.values, "the variable")
    else:
        frame_of = partial(_frame, data, _names(factor, data))
        column = data.columns.derived(
            factor.expr, partial(_summary, factor), data.prior.pairs, data.scope.keep, frame_of
        )
    return variables.as_category(column) if _is_category(column.values) else column


def _summary(factor: Factor, frame: pd.DataFrame) -> pd.Series:
    """One value for each row: a number, a category, or the sum of a spline's columns by rank."""
    known = frame.dropna()
    matrix = _evaluated(SimpleFormula([Term([factor])]), known, output="sparse")
    values = pd.Series(matrix @ np.arange(1.0, matrix.shape[1] + 1), known.index).reindex(
        frame.index
    )
    kind, _ = matrix.model_spec.encoder_state.get(factor.expr, (None, None))
    return values.astype("category") if kind is Factor.Kind.CATEGORICAL else values


def _frame(data: Rows, names: set[str], records: Any) -> pd.DataFrame:
    """Some columns for some records of each source, under the names that the formula has."""
    columns = {}
    for name in names:
        source, values = data.columns.find(name)
        columns[name] = values.array.take(records[source], allow_fill=True)
    return pd.DataFrame(columns, pd.RangeIndex(len(records["a"])))


def _evaluated(formula: SimpleFormula, frame: pd.DataFrame, output: str) -> Any:
    """Text has the categories that occur, in the order that tables have."""
    frame = frame.infer_objects()
    for name, values in frame.items():
        if _is_category(values):
            variable = Variable.of(values).in_use()
            frame[name] = pd.Categorical.from_codes(variable.codes, list(variable.labels))
        elif isinstance(
            values.array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
        ):
            frame[name] = values.to_numpy()
    with _explained(str(formula)), np.errstate(all="ignore"):
        return formula.get_model_matrix(frame, context={}, output=output, na_action="ignore")


def _is_category(values: pd.Series) -> bool:
    return values.dtype.kind == "O" and values.dropna().head(100).infer_objects().dtype.kind == "O"


def _width(values: pd.Series) -> int:
    return max(values.nunique() - 1, 1) if _is_category(values) else 1


@contextmanager
def _explained(text: str) -> Iterator[None]:
    try:
        yield
    except (FormulaicError, SyntaxError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"the formula cannot be read at {text!r}: {reason}") from None
