"""A model's formula, as formulaic reads it: its matrix, and the columns of each of its terms.

formulaic runs the terms as Python. So whatever the formula quotes, a name between backticks or a
label between quotation marks, is first replaced by an alias, and reaches formulaic only as data.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor, Term
from formulaic.transforms import TRANSFORMS

from linkcorr.analysis import variables
from linkcorr.analysis.columns import Column, Records
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Variable

_QUOTED = re.compile(r"""`[^`]*`|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""")
_ALIAS = re.compile(r"_quoted_\d+_")


@dataclass(frozen=True)
class _Text:
    """A formula as ``written``, and as ``code`` with aliases for ``names`` and ``labels``."""

    written: str
    code: str
    names: dict[str, str]
    labels: dict[str, str]

    @classmethod
    def of(cls, written: str) -> Self:
        aliases = {x: f"_quoted_{k}_" for k, x in enumerate(_QUOTED.findall(written))}
        names = {alias: x[1:-1] for x, alias in aliases.items() if x[0] == "`"}
        labels = {alias: ast.literal_eval(x) for x, alias in aliases.items() if x[0] != "`"}
        return cls(written, _QUOTED.sub(lambda x: aliases[x[0]], written), names, labels)

    def restored(self, code: str) -> str:
        """Without the aliases."""
        quoted = self.names | {alias: repr(label) for alias, label in self.labels.items()}
        return _ALIAS.sub(lambda x: quoted.get(x[0], x[0]), code)


class ModelMatrix(NamedTuple):
    """``x`` [row, coefficient], the coefficients' ``names``, and their places for each term."""

    x: Array
    names: pd.Index
    terms: dict[frozenset[Column], list[int]]


@dataclass(frozen=True, eq=False)
class Half:
    """One side of a formula, for the rows of some linked ``data``."""

    formula: SimpleFormula
    text: _Text
    data: Rows

    @cached_property
    def terms(self) -> list[list[Column]]:
        """For each term, a column for each of its factors."""
        columns = {factor: self._column(factor) for factor in self._inputs}
        terms = [[columns[x] for x in term.factors if x in columns] for term in self.formula]
        width = sum(prod(_width(x.values) for x in term) for term in terms)
        if width > limits.TERMS:
            raise ValueError(
                f"the formula has about {width:,} coefficients, past the limit of "
                f"{limits.TERMS:,}; merge some categories, or leave out an interaction"
            )
        return terms

    def known(self) -> Array:
        """Whether each row has all the values that this side reads."""
        return _known(self._all_inputs, self.data.records)

    def matrix(self, used: Array) -> ModelMatrix:
        """For some rows."""
        frame = _frame(self._all_inputs, self.data.records, used)
        matrix = self._evaluated(self.formula, frame, "numpy")
        x = np.asfortranarray(matrix, dtype=float)
        names = pd.Index(map(self.text.restored, matrix.model_spec.column_names), name="term")
        if names.empty:
            raise ValueError(f"the formula {self.text.written!r} has no terms")
        if len(bad := names[~np.isfinite(x).all(axis=0)]):
            raise ValueError(
                f"{checks.examples(bad)} is not a finite number in every row, as with the "
                "logarithm of 0. Derive it with assign, and make it missing there"
            )
        places = map(matrix.model_spec.term_indices.get, self.formula)
        return ModelMatrix(x, names, dict(zip(map(frozenset, self.terms), places, strict=True)))

    @cached_property
    def _inputs(self) -> dict[Factor, dict[str, Column]]:
        """The columns that each factor reads, under the words that stand for them."""
        find, names = self.data.columns.find, self.text.names
        return {
            factor: {word: find(names.get(word, word)) for word in self._words(factor)}
            for term in self.formula
            for factor in term.factors
            if factor.eval_method is not Factor.EvalMethod.LITERAL
        }

    @property
    def _all_inputs(self) -> dict[str, Column]:
        return {word: x for own in self._inputs.values() for word, x in own.items()}

    def _words(self, factor: Factor) -> list[str]:
        """Those that stand for columns. formulaic's own list lacks those inside a spline."""
        if factor.eval_method is Factor.EvalMethod.LOOKUP:
            return [factor.expr]
        nodes = list(ast.walk(ast.parse(factor.expr.strip())))
        called = [x.func for x in nodes if isinstance(x, ast.Call)]
        words = [x.id for x in nodes if isinstance(x, ast.Name) and x not in called]
        others = {*TRANSFORMS, *vars(builtins), *self.text.labels}
        return [x for x in words if self.data.columns.named(x) or x not in others]

    def _column(self, factor: Factor) -> Column:
        """The factor's values for every record of its source, as the weights would learn them."""
        if factor.eval_method is Factor.EvalMethod.LOOKUP:
            column = self._inputs[factor][factor.expr]
            if column.values.dtype.kind in "mM":
                variables.numbers(column.values, "the variable")
        else:
            of_records = partial(self._summary, factor)
            column = Column.of(of_records, self.data.prior.pairs, self.data.scope.keep)
        return variables.as_category(column) if variables.is_category(column.values) else column

    def _summary(self, factor: Factor, records: Records) -> pd.Series:
        """One value for each row: a number, a category, or a sum of a spline's columns."""
        known = _known(self._inputs[factor], records)
        frame = _frame(self._inputs[factor], records, variables.some(known))
        matrix = self._evaluated(SimpleFormula([Term([factor])]), frame, "sparse")
        values = pd.Series(np.nan, range(len(known)), name=self.text.restored(factor.expr))
        values[known] = matrix @ np.arange(1.0, matrix.shape[1] + 1)
        kind, _ = matrix.model_spec.encoder_state.get(factor.expr, (None, None))
        return values.astype("category") if kind is Factor.Kind.CATEGORICAL else values

    def _evaluated(self, formula: SimpleFormula, frame: pd.DataFrame, output: str) -> Any:
        with _explained(self.text.written, self.text.restored), np.errstate(all="ignore"):
            return formula.get_model_matrix(
                frame, context=self.text.labels, output=output, na_action="ignore"
            )


def sides(written: str, data: Rows) -> tuple[Half | None, Half]:
    """What stands to the left of the ~, if there is one, and what stands to the right."""
    if not isinstance(written, str):
        raise ValueError(f"the formula must be text, such as 'cost ~ age', not {written!r}")
    with _explained(written, str):
        text = _Text.of(written)
    if re.search(r"(?<![\w)\]])\.(?!\w)", text.code):
        raise ValueError(f"the formula {written!r} must name its terms, in place of the dot")
    with _explained(written, text.restored):
        formula = Formula(text.code)
    left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
    if not isinstance(right, SimpleFormula) or not isinstance(left, SimpleFormula | None):
        raise ValueError(f"the formula {written!r} must have one part on each side, without |")
    return None if left is None else Half(left, text, data), Half(right, text, data)


@contextmanager
def _explained(written: str, restored: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except (FormulaicError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        reason = restored(str(error).partition("\n")[0])
        raise ValueError(f"the formula {written!r} cannot be read: {reason}") from None


def _known(inputs: Mapping[str, Column], records: Records) -> Array:
    known = np.ones(len(records["pair"]), dtype=bool)
    for column in inputs.values():
        known &= np.append(column.values.notna(), False)[records[column.source]]
    return known


def _frame(inputs: Mapping[str, Column], records: Records, rows: Array) -> pd.DataFrame:
    """For some rows that have all the values."""
    columns = {word: _plain(x.values, records[x.source][rows]) for word, x in inputs.items()}
    return pd.DataFrame(columns, pd.RangeIndex(rows.sum()))


def _plain(values: pd.Series, records: Array) -> Any:
    """The categories that occur, in the order of tables; or numbers wide enough to multiply."""
    if variables.is_category(values):
        variable = Variable.of(values).take(records).in_use()
        ordered = isinstance(variable.labels, pd.CategoricalIndex)
        return pd.Categorical.from_codes(variable.codes, list(variable.labels), ordered)
    taken = values.iloc[records].infer_objects()
    return taken.to_numpy({"i": np.int64, "u": np.int64, "f": float}.get(taken.dtype.kind))


def _width(values: pd.Series) -> int:
    return max(values.nunique() - 1, 1) if variables.is_category(values) else 1
