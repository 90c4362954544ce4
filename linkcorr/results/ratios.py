"""Risk ratios and odds ratios of a corrected table, crude or adjusted."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.domains import of_a_comparison
from linkcorr.results.estimate import quotient
from linkcorr.results.levels import Level, check_names, label_text, levels_of, position
from linkcorr.results.mantel_haenszel import Fourfold, Measure, OddsRatio, RiskRatio
from linkcorr.results.population import PopulationEstimate
from linkcorr.results.table import CorrectedTable

Labels: TypeAlias = Hashable | Sequence[Hashable]
Categories: TypeAlias = Labels | Mapping[str, Labels] | Mapping[Hashable, Labels]
"""A label or a list of them; or ``{level: label}``, where several levels have such a label."""

Names: TypeAlias = Labels | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratios(PopulationEstimate):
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
            low, high = centre * np.exp(-reach), centre * np.exp(reach)
        return np.minimum(low, ratio), np.maximum(high, ratio)

    def _under_independence(self) -> Array:
        return np.ones(self.values.shape)

    def _preamble(self) -> list[str]:
        if self._estimable.all():
            return self.remarks
        empty = checks.examples(self.rows[~self._estimable], 5)
        return [*self.remarks, f"No limits for {empty}: the ratio rests on an empty cell."]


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
    return _ratios(source, RiskRatio(), reference, event, adjust)


def odds_ratio(
    source: CorrectedTable, *, reference: Categories, event: Categories, adjust: Names = None
) -> Ratios:
    """The odds of an event in each category, relative to a reference. See `risk_ratio`."""
    return _ratios(source, OddsRatio(), reference, event, adjust)


def _ratios(
    source: CorrectedTable,
    measure: Measure,
    reference: Categories,
    event: Categories,
    adjust: Names,
) -> Ratios:
    levels = levels_of(source.rows, source.cols)
    strata = _adjusted_for(adjust, levels, source)
    free = [level for level in levels if level not in strata]
    exposure, is_reference = _find("reference", reference, free, axis=0)
    outcome, is_event = _find("event", event, [x for x in free if x is not exposure], axis=1)
    arranged = _Arrangement.of(
        source.values.shape, exposure, is_reference, outcome, is_event, strata
    )

    estimate = measure.ratio(arranged.fourfold(source.values))
    # The variances are those of the logarithm without shrinkage, taken to the estimate's scale.
    tables = arranged.fourfold(source.unshrunk)
    ratio = np.where(np.isfinite(estimate), estimate, 0)
    jacobian = sparse.diags_array(ratio) @ arranged.gradients(measure.log_slopes(tables))
    linkage = arranged.covariance(source.linkage, jacobian)
    sampling = arranged.covariance(source.sampling_covariance, jacobian)
    if source.sampling is None:
        # For counts the usual formula, which also holds in sparse strata, sets the variances.
        by_delta = sampling.variances()
        factors = np.nan_to_num(quotient(ratio**2 * measure.log_variance(tables), by_delta))
        sampling = sampling.through(sparse.diags_array(np.sqrt(factors)), factors * by_delta)

    summed = [x for x in free if x not in (exposure, outcome) and len(x.labels) > 1]
    return Ratios(
        rows=exposure.labels[~is_reference],
        values=estimate,
        unshrunk=measure.ratio(tables),
        observed_values=measure.ratio(arranged.fourfold(source.observed_values)),
        linkage=linkage,
        sampling=sampling,
        sampling_df=_degrees_of_freedom(source, exposure, is_reference),
        title=f"{measure.name} against {_is(exposure, is_reference)}",
        remarks=[
            f"The event is {_is(outcome, is_event)}, rather than {_listed(outcome, ~is_event)}.",
            _adjustment_sentence(strata, summed),
        ],
        sampling_sentence=source.sampling_sentence,
        source=source,
        recipe=partial(_ratios, measure=measure, reference=reference, event=event, adjust=adjust),
    )


def _degrees_of_freedom(source: CorrectedTable, exposure: Level, is_reference: Array) -> Array:
    """Of each category against the reference."""
    group = _groups(exposure, is_reference).ravel()
    whole = Grouping.lines("all", source.values.shape)
    grouping = Grouping(group, whole.cols) if exposure.axis == 0 else Grouping(whole.rows, group)
    df = source.degrees_of_freedom_of(grouping).ravel()
    return of_a_comparison(df[1:], df[0], source.degrees_of_freedom_of(whole).item())


def _groups(exposure: Level, is_reference: Array) -> Array:
    """For each line of the exposure: 0 for the reference, and the other categories from 1."""
    return np.where(is_reference, 0, np.cumsum(~is_reference))[exposure.codes]


@dataclass(frozen=True, eq=False)
class _Arrangement:
    """Where each cell falls in a stack of tables [group, stratum, event or not].

    Group 0 is the reference. ``grouping`` merges the lines that the ratios do not tell apart, and
    ``adder`` [merged cell, place in the flattened stack] does the rest of the adding up.
    """

    grouping: Grouping
    adder: sparse.csr_array
    shape: tuple[int, int, int]

    @classmethod
    def of(
        cls,
        cells: tuple[int, ...],
        exposure: Level,
        is_reference: Array,
        outcome: Level,
        is_event: Array,
        strata: Sequence[Level],
    ) -> "_Arrangement":
        group = _groups(exposure, is_reference)
        stratum = np.zeros(cells, dtype=np.intp)
        for level in strata:
            combined = stratum * len(level.labels) + level.codes
            stratum = np.unique(combined, return_inverse=True)[1].reshape(cells)
        shape = int(group.max()) + 1, int(stratum.max()) + 1, 2
        no_event = np.where(is_event, 0, 1)[outcome.codes]
        place = np.ravel_multi_index((group, stratum, no_event), shape)
        place, row_groups = np.unique(place, axis=0, return_inverse=True)
        place, col_groups = np.unique(place, axis=1, return_inverse=True)
        entries = np.ones(place.size), (np.arange(place.size), place.ravel())
        adder = sparse.csr_array(entries, shape=(place.size, np.prod(shape)))
        return cls(Grouping(row_groups.ravel(), col_groups.ravel()), adder, shape)

    def fourfold(self, table: Array) -> Fourfold:
        """The 2 x 2 tables of each group against the reference."""
        tables = (self.grouping.add_up(table).ravel() @ self.adder).reshape(self.shape)
        others, reference = tables[1:], np.broadcast_to(tables[0], tables[1:].shape)
        return Fourfold(others[..., 0], others[..., 1], reference[..., 0], reference[..., 1])

    def gradients(self, slopes: Fourfold) -> sparse.csr_array:
        """From slopes in the 2 x 2 tables to slopes in the merged cells: [ratio, cell]."""
        compared = self.shape[0] - 1
        of_reference = np.stack([slopes.c, slopes.d], axis=-1).reshape(compared, -1)
        of_group = np.stack([slopes.a, slopes.b], axis=-1).reshape(compared, -1)
        ratio = np.repeat(np.arange(compared), of_group.shape[1])
        in_own_group = sparse.csr_array((of_group.ravel(), (ratio, np.arange(of_group.size))))
        in_stack = sparse.hstack([sparse.csr_array(of_reference), in_own_group])
        return sparse.csr_array(in_stack @ self.adder.T)

    def covariance(self, of_cells: Covariance, jacobian: sparse.sparray) -> Covariance:
        """The covariance of the ratios, from their derivatives in the merged cells."""
        merged = of_cells.summed(self.grouping)
        variances = merged.variances_of_few_lines(jacobian, self.grouping.shape)
        return merged.through(jacobian, variances)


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
