"""Tables E.11 to E.14 with R's own posterior means in place of linkcorr's.

Some printed entries are only close to the computed ones. If R's eigen-decomposition is the cause,
then R's posterior means, on the same draws, must give the printed digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array, several
from linkcorr.reproduction.rounding import q_as_run
from linkcorr.reproduction.study_checks import FROM_POSTERIOR_MEANS, StudyChecks
from linkcorr.reproduction.thesis_tables import column_of, entries
from linkcorr.studies.design import Design
from linkcorr.studies.study import run_study
from linkcorr.tables.cells import Cells
from linkcorr.tables.chain import THESIS_WINDOW
from linkcorr.tables.estimators import Estimator, thesis_estimators
from linkcorr.tables.posterior import Prior
from r_compat.original import Original

R_PRIORS: dict[Prior, str] = {
    "uniform": "alternative1",
    "hypergeometric": "proposed",
    "binomial": "alternative2",
}


@dataclass(frozen=True, eq=False)
class _CellsWithMeans(Cells):
    """Cells whose posterior means have been worked out elsewhere."""

    means: dict[Prior, Array] = field(default_factory=dict)

    def posterior_mean(self, prior: Prior, window: int | None = None) -> Array:
        return self.means[prior]


class _FromR:
    """Runs linkcorr's estimators on R's posterior means, which it asks for once at each q."""

    def __init__(self, original: Original) -> None:
        self.original = original
        self.at_q: dict[float, _CellsWithMeans] = {}

    def estimate(self, estimator: Estimator, cells: Cells) -> Array:
        if cells.q not in self.at_q:
            means = self._means(cells)
            self.at_q[cells.q] = _CellsWithMeans(
                cells.n, cells.q, cells.observed, cells.r, cells.s, means=means
            )
        return estimator(self.at_q[cells.q]).values

    def _means(self, cells: Cells) -> dict[Prior, Array]:
        """R takes the distinct cells as a table of one row."""
        given = np.stack([cells.observed, cells.r, cells.s])
        distinct, places = np.unique(given, axis=1, return_inverse=True)
        observed, r, s = distinct[:, None]
        rate = self.original.lambdaExact(cells.n, q_as_run(cells.q))
        laws = self.original.rev_probabilities_fun(cells.n, rate, observed, r, s)
        return {
            prior: self.original.expected_values_fun(*observed.shape, laws[name])[0, places.ravel()]
            for prior, name in R_PRIORS.items()
        }


def with_r_means(original: Original, q: float | Sequence[float]) -> pd.DataFrame:
    """The entries at these q that are only close to print: printed, linkcorr's, and with R's means.

    Only those values of q are run in R that have such an entry.
    """
    checks = StudyChecks(run_study()).tables
    close = [
        (table, method, value)
        for table, check in checks.items()
        for (method, column), difference in check.differences.items()
        for value in several("posterior_q", q)
        if difference.status == "close" and column == column_of(value)
    ]
    rows = {}
    if close:
        from_r = study_frame(original, sorted({value for _, _, value in close}))
        for table, method, value in close:
            entry = method, column_of(value)
            rows[table, method, value] = [
                checks[table].printed.loc[entry],
                checks[table].computed.loc[entry],
                entries(from_r, table).text.loc[entry],
            ]
    index = pd.MultiIndex.from_tuples(list(rows), names=["table", "method", "q"])
    frame = pd.DataFrame(list(rows.values()), index, ["printed", "linkcorr", "with R's means"])
    shown = frame["with R's means"] == frame.printed
    return frame.assign(cause=np.where(shown, "shown", "not shown"))


def study_frame(original: Original, q: Sequence[float]) -> pd.DataFrame:
    """The thesis's study at these q, for the methods that use posterior means."""
    ours, from_r = thesis_estimators(window=THESIS_WINDOW, published=True), _FromR(original)
    methods = {
        name: replace(ours[name], rule=partial(from_r.estimate, ours[name]))
        for name in FROM_POSTERIOR_MEANS
    }
    seeds = dict(Design().runs)
    return run_study(q=q, replicate_seeds=[seeds[x] for x in q], methods=methods).to_frame()


def verdict(frame: pd.DataFrame) -> str:
    """One line on the result of `with_r_means`."""
    shown = (frame.cause == "shown").sum()
    return f"R's posterior means give the printed digits in {shown} of {len(frame)} close entries"
