"""Accuracy on a folder of labelled linkages, beside the naive links and the linker's own odds.

The folder has a subfolder for each linkage, as `Labelled.read` describes.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks.labelled import ROUND, ROUNDS, Labelled, folders_in, misallocated
from benchmarks.pages import write_table
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Names

REVIEWS, REVIEW_SIZE, WRONG_ANSWERS = 5, ROUNDS * ROUND, 0.03

NO_LABELS, REVIEWED = "no labels", f"{REVIEW_SIZE} pairs reviewed"
HURRIED = f"the same, with {WRONG_ANSWERS:.0%} of the answers wrong"
TOGETHER = {route: f"{route}, all tables from one `link`" for route in (NO_LABELS, REVIEWED)}
AUDITED = f"one-to-one links corrected with an audit of {REVIEW_SIZE}"
LINKER, ORACLE = "the linker's own probabilities", "every true candidate, by an oracle"


def calibrations(linkage: Labelled, reviews: int = REVIEWS) -> Iterator[tuple[str, lc.Matches]]:
    """With no labels where that answers, and with reviews that are filled in from the truth."""
    try:
        yield NO_LABELS, linkage.pairs.calibrate()
    except ValueError as refusal:
        print(f"  refused: {refusal}")
    for seed in range(reviews):
        yield REVIEWED, linkage.pairs.calibrate(linkage.rounds(seed))
        yield HURRIED, linkage.pairs.calibrate(linkage.rounds(seed, WRONG_ANSWERS))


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
    audit = lc.Audit(linkage.is_match(links.audit_sample(REVIEW_SIZE)).sum(), REVIEW_SIZE)
    for rows, cols in linkage.tables:
        tables = {
            AUDITED: links.correct(rows, cols, q=audit).table.to_numpy(),
            ORACLE: linkage.table(linkage.found_matches, rows, cols),
        }
        if (own_odds := linkage.candidates.get("match_probability")) is not None:
            tables[LINKER] = linkage.table(linkage.candidates, rows, cols, own_odds.to_numpy())
        records += [{"route": x} | errors(linkage, rows, cols, tables[x]) for x in tables]
    return pd.DataFrame(records)


def summary(scored: pd.DataFrame) -> pd.Series:
    """The measures of some rows of `scores`."""
    distorted = scored[scored.naive >= 1]
    with np.errstate(divide="ignore"):
        ratio = np.exp(np.log(distorted.misallocated / distorted.naive).mean())
    measures = {
        "error ratio": ratio,
        "harmed": f"{scored.harmed.sum()} of {len(scored)}",
        "coverage": scored.coverage.mean(),
        "se over error": np.exp(np.log(scored["se over error"]).mean()),
        "greatest precision error": scored["precision error"].max(),
    }
    return pd.Series(measures)


def by_route(each: Mapping[Any, pd.DataFrame]) -> pd.DataFrame:
    """The measures of each route, from the `scores` of several linkages."""
    scored = pd.concat(each, names=["linkage", None]).reset_index("linkage")
    measures = {}
    for route in (NO_LABELS, REVIEWED, HURRIED, *TOGETHER.values(), AUDITED, LINKER, ORACLE):
        if len(rows := scored[scored.route == route]):
            measures[route] = {"linkages": rows.linkage.nunique(), **summary(rows)}
    return pd.DataFrame(measures).T.rename_axis("route")


def measure(page: Path, folder: Path | None) -> None:
    """Write the tables ``linkers`` and ``each_linker``. Without a folder they stay as they are."""
    each = {own.name: scores(Labelled.read(own)) for own in folders_in(folder)}
    if not each:
        return
    # One linkage with every match among its candidates makes the oracle's mean ratio 0.
    write_table(page, "linkers", by_route(each).drop(ORACLE), "{:.3f}")

    by_linkage = {}
    for name, scored in each.items():
        for route in (NO_LABELS, REVIEWED):
            if len(rows := scored[scored.route == route]):
                by_linkage[name, route] = {"naive misallocates": rows.naive.mean(), **summary(rows)}
    table = pd.DataFrame(by_linkage).T.rename_axis(["linkage", "route"]).drop(columns="harmed")
    write_table(page, "each_linker", table, "{:.3f}")
