"""Risk ratios and odds ratios of a corrected table, crude or adjusted."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results import mantel_haenszel
from linkcorr.results.covariance import Covariance, Grouping, adder, scale_rows
from linkcorr.results.domains import of_a_comparison
from linkcorr.results.estimate import Estimate, quotient
from linkcorr.results.levels import Level, check_names, label_text, levels_of, position
from linkcorr.results.table import CorrectedTable

Labels: TypeAlias = Hashable | Sequence[Hashable]
Categories: TypeAlias = Labels | Mapping[str, Labels] | Mapping[Hashable, Labels]
"""A label or a list of them; or ``{level: label}``, where several levels have such a label."""

Names: TypeAlias = Labels | None

_RATIOS_AT_ONCE = 200
"""Fewer would spend the time on merging the table, and more on their dense gradients."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratios(Estimate):
    """The result of `Correction.risk_ratio` and `Correction.odds_ratio`.

    It has a ratio for each category but the reference. `se` is on the scale of the ratio. The
    limits are symmetric on that of its logarithm, around the ratio without shrinkage, and are
    widened to hold the estimate.
    """

    @property
    def log_se(self) -> pd.Series:
        """The standard error of each ratio's logarithm."""
        return self._labelled(quotient(self._standard_errors(), self.values))

    @property
    def _estimable(self) -> Array:
        both = np.stack([self.values, self.unshrunk])
        return np.all(np.isfinite(both) & (both > 0), axis=0)

    def _standard_errors(self) -> Array:
        return np.where(self._estimable, super()._standard_errors(), np.nan)

    def _limits(self, level: float) -> tuple[Array, Array]:
        ratio, centre = np.where(self._estimable, [self.values, self.unshrunk], 1)
        reach = np.where(self._estimable, self._wald_reach(level) / ratio, np.inf)
        with np.errstate(over="ignore"):
            return centre * np.exp(-reach), centre * np.exp(reach)


def risk_ratio(
    source: CorrectedTable, *, reference: Categories, event: Categories, adjust: Names = None
) -> Ratios:
    """The risk of an event in each category, relative to a reference category.

    The ratios are those of ``table``, and adjusted ones are Mantel and Haenszel's. The limits rest
    on the table without shrinkage.

    Parameters
    ----------
    reference
        A label of the rows, whose level is then the exposure. If several levels have that
        label, write ``{"smoker": "no"}``. A list of labels is merged.
    event
        A label of the columns, given in the same way.
    adjust
        The name of a level to adjust for, or a list of them. Other levels are summed over.

    Returns
    -------
    Ratios
        ``to_frame()`` has the estimate, se, low and high, for sampling and linkage together.

    Examples
    --------
    >>> import linkcorr as lc
    >>> table = pd.DataFrame([[90, 910], [200, 800]], ["no", "yes"], ["ill", "well"])
    >>> lc.correct(table, q=0.9).risk_ratio(reference="no", event="ill").to_frame().round(2)
         estimate    se   low  high
    yes      2.45  0.34  1.88  3.22
    """
    return _ratios(source, reference, event, adjust, of_risks=True)


def odds_ratio(
    source: CorrectedTable, *, reference: Categories, event: Categories, adjust: Names = None
) -> Ratios:
    """The odds of an event in each category, relative to a reference. See `risk_ratio`."""
    return _ratios(source, reference, event, adjust, of_risks=False)


def _ratios(
    source: CorrectedTable, reference: Categories, event: Categories, adjust: Names, of_risks: bool
) -> Ratios:
    levels = levels_of(source.rows, source.cols)
    strata = _adjusted_for(adjust, levels, source)
    free = [level for level in levels if level not in strata]
    exposure, is_reference = _find("reference", reference, free, axis=0)
    outcome, is_event = _find("event", event, [x for x in free if x is not exposure], axis=1)
    summed = [x for x in free if x not in (exposure, outcome) and len(x.labels) > 1]

    # Each cell's place in a stack [group, stratum, event or not]. Group 0 is the reference.
    group = np.where(is_reference, 0, np.cumsum(~is_reference))[exposure.codes]
    stratum = np.zeros(source.values.shape, dtype=np.intp)
    for level in strata:
        stratum = np.unique(stratum * len(level.labels) + level.codes, return_inverse=True)[1]
    shape = group.max() + 1, stratum.max() + 1, 2
    place = np.ravel_multi_index((group, stratum, ~is_event[outcome.codes]), shape)
    # The lines that the ratios do not tell apart are merged first.
    place, row_groups = np.unique(place, axis=0, return_inverse=True)
    place, col_groups = np.unique(place, axis=1, return_inverse=True)
    grouping = Grouping(row_groups.ravel(), col_groups.ravel())
    to_stack = adder(place.ravel(), np.prod(shape))

    def stack(table: Array) -> Array:
        return (grouping.add_up(table).ravel() @ to_stack).reshape(shape)

    def ratio(table: Array) -> Array:
        return mantel_haenszel.ratio(stack(table), of_risks)

    # The variances are those of the logarithm without shrinkage, taken to the estimate's scale.
    scale, unshrunk = np.nan_to_num(ratio(source.values), posinf=0), stack(source.unshrunk)
    jacobian = scale_rows(mantel_haenszel.log_slopes(unshrunk, of_risks) @ to_stack.T, scale)
    result = source.derive(
        Ratios,
        ratio,
        partial(_of_ratios, grouping, jacobian),
        partial(_ratios, reference=reference, event=event, adjust=adjust, of_risks=of_risks),
        rows=exposure.labels[~is_reference],
        sampling_df=_degrees_of_freedom(source, group.ravel(), exposure.axis),
        null=1.0,
        title=f"{'Risk' if of_risks else 'Odds'} ratios against {_is(exposure, is_reference)}",
        remarks=[
            f"The event is {_is(outcome, is_event)}, rather than {_listed(outcome, ~is_event)}.",
            _adjustment_sentence(strata, summed),
        ],
    )
    if source.sampling is None and result.sampling is not None:
        # For counts the usual formula, which also holds in sparse strata, sets the variances.
        usual = scale**2 * mantel_haenszel.log_variance(unshrunk, of_risks)
        by_delta = result.sampling.variances()
        factors = np.nan_to_num(quotient(usual, by_delta))
        sampling = result.sampling.through(sparse.diags_array(np.sqrt(factors)), factors * by_delta)
        result = replace(result, sampling=sampling)
    if result._estimable.all():
        return result
    empty = checks.examples(result.rows[~result._estimable], 5)
    return result.noting([f"No limits for {empty}: the ratio rests on an empty cell."])


def _of_ratios(grouping: Grouping, jacobian: sparse.csr_array, of_cells: Covariance) -> Covariance:
    """The covariance of the ratios, from their derivatives in the cells of a merged table.

    A ratio rests on a few lines only, so some ratios at a time take a table with the others merged.
    """
    of_cells, (rows, cols), variances = of_cells.summed(grouping), grouping.shape, []
    for start in range(0, jacobian.shape[0], _RATIOS_AT_ONCE):
        some = jacobian[start : start + _RATIOS_AT_ONCE]
        row, col = np.divmod(some.indices, cols)
        apart = Grouping(_apart(row, rows), _apart(col, cols))
        variances.append(of_cells.summed(apart).through(some @ apart.matrix).variances())
    return of_cells.through(jacobian, np.concatenate(variances))


def _apart(kept: Array, lines: int) -> Array:
    """A group for each of the lines that are ``kept``, and one for all the others."""
    label = np.full(lines, -1)
    label[kept] = kept
    return np.unique(label, return_inverse=True)[1]


def _degrees_of_freedom(source: CorrectedTable, group: Array, axis: int) -> Array:
    """Of each group of lines against the first."""
    whole = Grouping.lines("all", source.values.shape)
    grouping = Grouping(group, whole.cols) if axis == 0 else Grouping(whole.rows, group)
    df = source.degrees_of_freedom_of(grouping).ravel()
    return of_a_comparison(df[1:], df[0], source.degrees_of_freedom_of(whole).item())


def _adjusted_for(adjust: Names, levels: list[Level], source: CorrectedTable) -> list[Level]:
    if adjust is None or (isinstance(adjust, list | tuple) and not adjust):
        return []
    names, known = checks.several("adjust", adjust), [level.name for level in levels]
    for name in names:
        if name not in known and name in source.blocks.labels.names:
            raise ValueError(
                f"to adjust for {name!r}, list it among the rows as well as the blocks"
            )
    check_names("adjust", names, known)
    return [level for level in levels if level.name in names]


def _find(argument: str, wanted: Categories, levels: list[Level], axis: int) -> tuple[Level, Array]:
    """The level that has the wanted labels, and which they are. Levels on ``axis`` come first."""
    if isinstance(wanted, Mapping):
        if len(wanted) != 1:
            raise ValueError(f"{argument} must name one level, as in {{'smoker': 'no'}}")
        [(name, wanted)] = wanted.items()
        check_names(argument, [name], [level.name for level in levels])
        levels = [level for level in levels if level.name == name]
    labels = checks.several(argument, wanted)
    having = [x for x in levels if all(position(x.labels, label) is not None for label in labels)]
    having = [level for level in having if level.axis == axis] or having
    if not having:
        choices = "; ".join(f"{x} has {checks.examples(x.labels, 10)}" for x in levels)
        raise ValueError(
            f"{argument} must be a category of a level that is not otherwise in use, "
            f"not {wanted!r}: {choices or 'no level is left'}"
        )
    if len(having) > 1:
        raise ValueError(
            f"{argument} {wanted!r} is a category of {' and '.join(map(str, having))}; say which, "
            f"as in {argument}={{{having[0].name!r}: {wanted!r}}}"
        )
    [level] = having
    places = {position(level.labels, label) for label in labels}
    chosen = np.array([place in places for place in range(len(level.labels))])
    if chosen.all():
        raise ValueError(f"{argument} takes every category of {level}, and leaves none to compare")
    return level, chosen


def _listed(level: Level, chosen: Array) -> str:
    labels = level.labels[chosen]
    return " or ".join(map(label_text, labels)) if len(labels) <= 6 else f"{len(labels):,} others"


def _is(level: Level, chosen: Array) -> str:
    return f"{level} = {' or '.join(map(label_text, level.labels[chosen]))}"


def _adjustment_sentence(strata: list[Level], summed: list[Level]) -> str:
    sentence = "Crude"
    if strata:
        sentence = f"Adjusted for {' and '.join(map(str, strata))} (Mantel-Haenszel)"
    if summed:
        sentence += f"; summed over {' and '.join(map(str, summed))}"
    return sentence + ". The limits rest on the table without shrinkage."
