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
from typing import Any, NamedTuple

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

_STANDARDISING = ("center", "scale", "standardize", "poly")


class _Parsed:
    """A formula as ``written``, with aliases for the ``names`` and the ``labels`` that it quotes.

    ``left`` is what stands before the ~, if there is one, and ``right`` what stands after it.
    """

    def __init__(self, written: str) -> None:
        if not isinstance(written, str):
            raise ValueError(f"the formula must be text, such as 'cost ~ age', not {written!r}")
        aliases = {x: f"_quoted_{k}_" for k, x in enumerate(_QUOTED.findall(written))}
        code = _QUOTED.sub(lambda x: aliases[x[0]], written)
        if re.search(r"(?<![\w)\]])\.(?!\w)", code):
            raise ValueError(f"the formula {written!r} must name its terms, in place of the dot")
        self.written, self.labels = written, dict[str, str]()
        self.names = {alias: x[1:-1] for x, alias in aliases.items() if x[0] == "`"}
        with self._explained():
            self.labels = {y: ast.literal_eval(x) for x, y in aliases.items() if x[0] != "`"}
            formula = Formula(code)
        left, right = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
        if not isinstance(right, SimpleFormula) or not isinstance(left, SimpleFormula | None):
            raise ValueError(f"the formula {written!r} must have one part on each side, without |")
        self.left, self.right = left, right

    def inputs(
        self, side: SimpleFormula, is_column: Callable[[str], object]
    ) -> dict[Factor, dict[str, str]]:
        """For each factor: the words in it that stand for columns, with those columns' names.

        formulaic's own list lacks those inside a spline.
        """
        others, inputs = {*TRANSFORMS, *vars(builtins), *self.labels}, {}
        for factor in (factor for term in side for factor in term.factors):
            if factor.eval_method is Factor.EvalMethod.LITERAL:
                continue
            words = [factor.expr]
            if factor.eval_method is not Factor.EvalMethod.LOOKUP:
                nodes = list(ast.walk(ast.parse(factor.expr.strip())))
                called = [x.func for x in nodes if isinstance(x, ast.Call)]
                words = [x.id for x in nodes if isinstance(x, ast.Name) and x not in called]
                words = [x for x in words if x not in others or is_column(x)]
            inputs[factor] = {word: self.names.get(word, word) for word in words}
        return inputs

    def evaluated(
        self, formula: SimpleFormula, frame: pd.DataFrame, output: str, **transforms: Callable
    ) -> Any:
        """formulaic's matrix of some part."""
        with self._explained(), np.errstate(all="ignore"):
            return formula.get_model_matrix(
                frame, context=self.labels | transforms, output=output, na_action="ignore"
            )

    def restored(self, code: str) -> str:
        """Without the aliases."""
        quoted = self.names | {alias: repr(label) for alias, label in self.labels.items()}
        return _ALIAS.sub(lambda x: quoted.get(x[0], x[0]), code)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (FormulaicError, AttributeError, SyntaxError, TypeError, ValueError) as error:
            reason = self.restored(str(error).partition("\n")[0])
            raise ValueError(f"the formula {self.written!r} cannot be read: {reason}") from None


class ModelMatrix(NamedTuple):
    """``x`` [row, coefficient], the coefficients' ``names``, and their places for each term."""

    x: Array
    names: pd.Index
    terms: dict[frozenset[Column], list[int]]


@dataclass(frozen=True, eq=False)
class Half:
    """One side of a formula, for the rows of some linked ``data``."""

    formula: SimpleFormula
    text: _Parsed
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
        counts = self.data.counts[used]
        transforms = {name: partial(_standardised, name, counts) for name in _STANDARDISING}
        matrix = self.text.evaluated(self.formula, frame, "numpy", **transforms)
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
        columns = self.data.columns
        return {
            factor: {word: columns.find(name) for word, name in own.items()}
            for factor, own in self.text.inputs(self.formula, columns.named).items()
        }

    @property
    def _all_inputs(self) -> dict[str, Column]:
        return {word: x for own in self._inputs.values() for word, x in own.items()}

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
        matrix = self.text.evaluated(SimpleFormula([Term([factor])]), frame, "sparse")
        values = pd.Series(np.nan, range(len(known)), name=self.text.restored(factor.expr))
        values[known] = matrix @ np.arange(1.0, matrix.shape[1] + 1)
        kind, _ = matrix.model_spec.encoder_state.get(factor.expr, (None, None))
        return values.astype("category") if kind is Factor.Kind.CATEGORICAL else values


def sides(written: str, data: Rows) -> tuple[Half | None, Half]:
    """What stands to the left of the ~, if there is one, and what stands to the right."""
    text = _Parsed(written)
    return None if text.left is None else Half(text.left, text, data), Half(text.right, text, data)


def names_in(written: str, is_column: Callable[[str], bool]) -> dict[str, bool]:
    """The columns that a formula reads, and whether each stands on its right side as it is.

    >>> names_in("`cost in 2020` ~ sex + bs(age, df=4)", lambda name: False)
    {'cost in 2020': False, 'sex': True, 'age': False}
    """
    text, names = _Parsed(written), dict[str, bool]()
    for side in filter(None, (text.left, text.right)):
        for factor, own in text.inputs(side, is_column).items():
            as_it_is = side is text.right and factor.eval_method is Factor.EvalMethod.LOOKUP
            names |= {name: as_it_is or names.get(name, False) for name in own.values()}
    return names


def _standardised(name: str, counts: Array, values: Any, *args: Any, **options: Any) -> Any:
    """By the moments of a file in which each row occurs about as often as it counts."""
    times = np.diff(np.cumsum(counts).round(), prepend=0).astype(np.intp)
    transform = partial(TRANSFORMS[name], _state={})
    transform(np.repeat(np.asarray(values), times), *args, **options)
    return transform(np.asarray(values), *args, **options)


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
