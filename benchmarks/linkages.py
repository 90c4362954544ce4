"""Accuracy of tables on labelled linkages, beside the naive links and the linker's own odds."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks import overlaps
from benchmarks.groups import groups, scored
from benchmarks.labelled import ROUND, ROUNDS, Labelled, misallocated
from benchmarks.pages import write_table
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Names

REVIEWS, REVIEW_SIZE, WRONG_ANSWERS = 5, ROUNDS * ROUND, 0.03

NO_LABELS, REVIEWED = "no labels", f"{REVIEW_SIZE} pairs reviewed"
HURRIED = f"the same, with {WRONG_ANSWERS:.0%} of the answers wrong"
TOGETHER = {route: f"{route}, all tables from one `link`" for route in (NO_LABELS, REVIEWED)}
AUDITED = f"one-to-one links corrected with an audit of {REVIEW_SIZE}"
LINKER = "the linker's own probabilities"
ROUTES = (REVIEWED, HURRIED, NO_LABELS, *TOGETHER.values(), AUDITED, LINKER)


def calibrations(linkage: Labelled, reviews: int = REVIEWS) -> Iterator[tuple[str, lc.Matches]]:
    """With no labels, and with reviews that are filled in from the truth, where those answer."""
    routes: list[tuple[str, list[pd.DataFrame] | None]] = [(NO_LABELS, None)]
    for seed in range(reviews):
        routes += [(REVIEWED, linkage.rounds(seed)), (HURRIED, linkage.rounds(seed, WRONG_ANSWERS))]
    for route, review in routes:
        try:
            yield route, linkage.pairs.calibrate(review)
        except ValueError as refusal:
            print(f"  refused: {refusal}")


def errors(linkage: Labelled, rows: Names, cols: Names, table: Array) -> dict[str, float]:
    """A table's error against all the true matches, and whether it does harm."""
    everything = linkage.table(linkage.all_matches, rows, cols)
    found = linkage.table(linkage.found_matches, rows, cols)
    naive = linkage.table(linkage.naive_links, rows, cols)
    return {
        "misallocated": misallocated(table, everything),
        "naive": misallocated(naive, everything),
        "harmed": misallocated(table, found) > 1.1 * misallocated(naive, found) + 0.5,
    }


def intervals(result: lc.Correction, truth: Array) -> dict[str, float]:
    """The share of the non-empty cells that the intervals hold, and the se over the real error."""
    low, high = (limit.to_numpy()[truth > 0] for limit in result.conf_int())
    se, error = result.se.to_numpy()[truth > 0], (result.table.to_numpy() - truth)[truth > 0]
    return {
        "coverage": float(np.mean((low <= truth[truth > 0]) & (truth[truth > 0] <= high))),
        "se over error": float(np.linalg.norm(se) / np.linalg.norm(error)),
    }


def scores(linkage: Labelled, reviews: int = REVIEWS) -> pd.DataFrame:
    """A row for each route, review and table."""
    links, records = linkage.pairs.select("one_to_one"), []
    precision = linkage.is_match(linkage.naive_links).mean()
    for route, matches in calibrations(linkage, reviews):
        precision_error = matches.quality(links).precision - precision
        sources: dict[str, lc.Matches | lc.LinkedData] = {route: matches}
        if route in TOGETHER:
            in_a, in_b = ([*dict.fromkeys(names)] for names in zip(*linkage.tables, strict=True))
            sources[TOGETHER[route]] = matches.link(in_a, in_b)
        for (name, source), (rows, cols) in product(sources.items(), linkage.tables):
            result = source.correct(rows, cols)
            records.append(
                {"route": name, "precision error": abs(precision_error)}
                | errors(linkage, rows, cols, result.table.to_numpy())
                | intervals(result, linkage.table(linkage.found_matches, rows, cols))
            )
    checked = linkage.is_match(links.audit_sample(min(REVIEW_SIZE, len(links))))
    audit = lc.Audit(checked.sum(), len(checked))
    for rows, cols in linkage.tables:
        tables = {AUDITED: links.correct(rows, cols, q=audit).table.to_numpy()}
        if (own_odds := linkage.candidates.get("match_probability")) is not None:
            tables[LINKER] = linkage.table(linkage.candidates, rows, cols, own_odds.to_numpy())
        records += [{"route": x} | errors(linkage, rows, cols, tables[x]) for x in tables]
    return pd.DataFrame(records)


def summary(rows: pd.DataFrame) -> pd.Series:
    """The measures of some rows of `scores`. Each data set has the same weight in a mean."""

    def mean(x: pd.Series) -> float:
        return float(x.groupby(rows.data).mean().mean())

    ratio = (rows.misallocated / rows.naive).where(rows.naive >= 1)
    measures = {
        "error ratio": np.exp(mean(np.log(ratio))),
        "harmed": f"{rows.harmed.sum()} of {len(rows)}",
        "coverage": mean(rows.coverage),
        "se over error": np.exp(mean(np.log(rows["se over error"]))),
        "greatest precision error": rows["precision error"].max(),
    }
    return pd.Series(measures)


def by_route(rows: pd.DataFrame) -> pd.DataFrame:
    """The measures of each group and route."""
    measures = {
        (group, route): {"answered": own.linkage.nunique(), **summary(own)}
        for group, of_group in rows.groupby("group", sort=False)
        for route in ROUTES
        if len(own := of_group[of_group.route == route])
    }
    return pd.DataFrame(measures).T.rename_axis(["linkages", "route"])


def by_linkage(rows: pd.DataFrame) -> pd.DataFrame:
    """The measures of each linkage, with a review and with no labels."""
    rows = rows[rows.route.isin([NO_LABELS, REVIEWED])]
    measures = {
        name: {"naive misallocates": own.naive.mean(), **summary(own).drop("harmed")}
        for name, own in rows.groupby(["linkage", "route"], sort=False)
    }
    return pd.DataFrame(measures).T.rename_axis(["linkage", "route"])


def measure(page: Path, folder: Path | None) -> None:
    """Write the tables ``linkers`` and ``each_linker``."""
    real = scored(groups(folder), scores)
    of_febrl = scored({"FEBRL in part": overlaps.linkages()}, partial(scores, reviews=1))
    write_table(page, "linkers", by_route(pd.concat([real, of_febrl], ignore_index=True)), "{:.3f}")
    write_table(page, "each_linker", by_linkage(real), "{:.3f}")
