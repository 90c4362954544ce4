"""Accuracy of models on labelled linkages, beside the naive links and two other methods.

Every fit but linkcorr's own is by statsmodels.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm

import linkcorr as lc
from benchmarks import populations
from benchmarks.groups import groups, scored
from benchmarks.labelled import Labelled
from benchmarks.linkages import NO_LABELS, REVIEWED
from benchmarks.outcomes import SLOPES, with_outcomes
from benchmarks.pages import write_table
from linkcorr.common.checks import Array
from linkcorr.results.coefficients import Coefficients

SEEDS, COHORTS, COHORT = 5, 200, 20_000
REAL = "real"
BY_W, LAHIRI_LARSEN = "weighted by the probabilities", "Lahiri and Larsen"


class Model(NamedTuple):
    """An outcome of file b on some columns of file a. Cox's outcome has two columns."""

    kind: str
    outcome: list[str]
    terms: list[str]

    def by_linkcorr(self, matches: lc.Matches) -> Coefficients:
        """From a calibration."""
        linked = matches.link(self.terms, self.outcome)
        right = " + ".join(f"a_{name}" for name in self.terms)
        if self.kind == "Cox":
            return linked.cox(right, time=self.outcome[0], event=self.outcome[1])
        formula = f"b_{self.outcome[0]} ~ {right}"
        return linked.regress(formula, family="binomial" if self.kind == "logistic" else "gaussian")

    def fit(
        self, x: pd.DataFrame, y: pd.DataFrame, weights: Array | None = None
    ) -> tuple[Array, Array]:
        """The slopes and their standard errors."""
        table = np.column_stack([x[self.terms], y[self.outcome]]).astype(float)
        known = ~np.isnan(table).any(axis=1)
        weights = np.ones(len(table)) if weights is None else weights
        if self.kind == "Cox":  # statsmodels takes no weights here, so the rows are drawn by them
            known &= np.random.default_rng(0).random(len(table)) < weights
            fit = sm.PHReg(table[known, -2], table[known, :-2], table[known, -1]).fit()
            return fit.params, fit.bse
        family = sm.families.Binomial() if self.kind == "logistic" else sm.families.Gaussian()
        design = sm.add_constant(table[known, :-1])
        fit = sm.GLM(table[known, -1], design, family, var_weights=weights[known]).fit()
        return fit.params[1:], fit.bse[1:]


def models_of(linkage: Labelled) -> list[Model]:
    """The three with simulated outcomes, and the linkage's own regressions of real variables."""
    outcomes = {"linear": ["y"], "logistic": ["ill"], "Cox": ["time", "event"]}
    models = [Model(kind, outcome, ["x1", "x2", "x3"]) for kind, outcome in outcomes.items()]
    for formula in linkage.regressions:
        left, right = formula.split(" ~ ")
        models.append(
            Model(
                REAL, [left.removeprefix("b_")], [x.removeprefix("a_") for x in right.split(" + ")]
            )
        )
    return models


def peers(model: Model, linkage: Labelled, matches: lc.Matches) -> dict[str, Array]:
    """The slopes by the probabilities as weights, and on each record of b's expected terms."""
    pairs = matches.probability.loc[lambda w: w > 1e-3].reset_index()
    x, w = linkage.a.loc[pairs.a, model.terms].astype(float), pairs.probability.to_numpy()
    matched = pairs.groupby("b").probability.sum()
    expected = (
        x.mul(w, axis=0).set_axis(pairs.b).groupby(level=0).sum(min_count=1).div(matched, axis=0)
    )
    likely = matched.index[matched > 0.5]
    return {
        BY_W: model.fit(x, linkage.b.loc[pairs.b], w)[0],
        LAHIRI_LARSEN: model.fit(expected.loc[likely], linkage.b.loc[likely])[0],
    }


def calibrations(linkage: Labelled, seed: int) -> Iterator[tuple[str, lc.Matches]]:
    """With a review, and with no labels where that answers."""
    yield REVIEWED, linkage.pairs.calibrate(linkage.rounds(seed))
    try:
        yield NO_LABELS, linkage.pairs.calibrate()
    except ValueError:
        return


def scores(linkage: Labelled, seeds: int = SEEDS) -> pd.DataFrame:
    """A row for each route, model and seed. Each seed has its own outcomes and its own review."""
    records = []
    for seed in range(seeds):
        drawn = with_outcomes(linkage, seed)
        routes = dict(calibrations(drawn, seed))
        for model in models_of(drawn):
            (true, se), (naive, _) = (
                model.fit(drawn.a.loc[ids.a], drawn.b.loc[ids.b])
                for ids in (linkage.found_matches, linkage.naive_links)
            )
            slopes, covered = {"naive": naive, **peers(model, drawn, routes[REVIEWED])}, {}
            for route, matches in routes.items():
                frame = model.by_linkcorr(matches).to_frame().tail(len(true))
                slopes[route] = frame.estimate.to_numpy()
                if model.kind in SLOPES:
                    covered[route] = np.mean(
                        (frame.low <= SLOPES[model.kind]) & (frame.high >= SLOPES[model.kind])
                    )
            records += [
                {
                    "route": route,
                    "kind": model.kind,
                    "outcome": model.outcome[0],
                    "error": np.sqrt(np.mean(((own - true) / se) ** 2)),
                    "naive": np.sqrt(np.mean(((naive - true) / se) ** 2)),
                    "bias": own[0] / true[0] - 1,
                    "coverage": covered.get(route, np.nan),
                }
                for route, own in slopes.items()
            ]
    return pd.DataFrame(records)


def by_route(rows: pd.DataFrame) -> pd.DataFrame:
    """The measures of each group and route, from the `scores` of several linkages."""
    names = ["group", "route", "linkage", "kind", "outcome"]
    models = rows.groupby(names, sort=False).mean(numeric_only=True)
    measures = {}
    for name, own in models.groupby(["group", "route"], sort=False):
        distorted = own[own.naive >= 0.5]
        ratios = np.exp(np.log(distorted.error / distorted.naive).groupby("kind").mean())
        measures[name] = {
            **ratios.reindex([*SLOPES, REAL]),
            "harmed": f"{(own.error > 1.1 * own.naive + 0.25).sum()} of {len(own)}",
            "bias": own.bias.mean(),
            "coverage": own.coverage.mean(),
        }
    return pd.DataFrame(measures).T.rename_axis(["linkages", "route"])


def hazard_ratios(size: int, draws: int) -> pd.DataFrame:
    """Of a cohort whose deaths are known only through the linkage, adjusted for age in years."""
    rng, rows = np.random.default_rng(4), []
    for _ in range(draws):
        matches = populations.followed_cohort(size, rng).pairs.calibrate()
        cohort = matches.link(["smoker", "age"], ["death"], keep="a")
        cohort = cohort.assign(time=lambda d: d.death.fillna(populations.YEARS_FOLLOWED))
        rows.append(cohort.cox("smoker + age", time="time", event="matched").to_frame().iloc[0, 1:])
    ratios = np.exp(pd.DataFrame(rows).astype(float))
    table = {
        name: {"mean": x.mean(), "its standard error": x.sem()}
        for name, x in (("the usual links", ratios.observed), ("linkcorr", ratios.estimate))
    }
    truth = populations.HAZARD_RATIO
    table["linkcorr"]["coverage"] = np.mean((ratios.low <= truth) & (truth <= ratios.high))
    return pd.DataFrame(table).T


def measure(page: Path, folder: Path | None) -> None:
    """Write the tables ``hazard`` and ``models``."""
    write_table(page, "hazard", hazard_ratios(COHORT, COHORTS), "{:.3f}")
    write_table(page, "models", by_route(scored(groups(folder), scores)), "{:.3f}")
