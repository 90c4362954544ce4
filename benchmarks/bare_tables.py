"""How accurate `correct` is on a bare table, and how often its intervals cover.

real_tables.csv holds published counts, tabulated from the R data sets that its column ``source``
names; their help pages credit the people who collected them.
"""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks.pages import write_table
from linkcorr.common.checks import Array
from linkcorr.results.correction import Correction
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS, USABLE_METHODS
from linkcorr.tables.model import swap_rate
from linkcorr.tables.swaps import replicates_of

Q_VALUES = (0.5, 0.7, 0.85, 0.95)


def real_tables() -> pd.DataFrame:
    """The tables, with their counts as arrays."""
    tables = pd.read_csv(Path(__file__).with_name("real_tables.csv"), index_col="name")
    return tables.assign(counts=[np.loadtxt(rows.split(";")) for rows in tables.counts])


def linked(table: Array, q: float, draws: int, seed: int = 1) -> Array:
    """Observed versions of a true table, under the thesis's model of random swaps."""
    return replicates_of(table, swap_rate(table.sum(), q), draws, lc.RStream(seed))


def estimates(method: str, stack: Array, q: float, *, ordered: bool = False) -> Array:
    """A method's estimate of each table of a stack."""
    ranks = (np.arange(stack.shape[1]), np.arange(stack.shape[2])) if ordered else None
    return ESTIMATORS[method](Cells.of_tables(stack, q, ranks)).values


def tables_of(results: list[Correction]) -> Array:
    """The corrected tables, as a stack."""
    return np.array([result.table for result in results])


def relative_error(fits: Array, observed: Array, truth: Array) -> float:
    """The squared error of a stack of estimates, over that of the observed tables."""
    return float(np.sum((fits - truth) ** 2) / np.sum((observed - truth) ** 2))


def coverage(results: list[Correction], truth: Array) -> float:
    """The share of cells whose 95% interval holds the truth."""
    low, high = np.array([result.conf_int() for result in results]).swapaxes(0, 1)
    return float(np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)))


def errors_on_real_tables(
    tables: pd.DataFrame, draws: int, methods: tuple[str, ...] = USABLE_METHODS
) -> pd.DataFrame:
    """For each table and q, each method's squared error over naive's."""
    rows = {}
    for name, table in tables.iterrows():
        for q in Q_VALUES:
            stack = linked(table.counts, q, draws)
            cells = Cells.of_tables(stack, q)  # the methods share its posterior means
            fits = {method: ESTIMATORS[method](cells).values for method in methods}
            fits["adaptive, order used"] = estimates("adaptive", stack, q, ordered=table.ordered)
            rows[table.use, name, q] = {
                method: relative_error(fit, stack, table.counts) for method, fit in fits.items()
            }
    return pd.DataFrame(rows).T.rename_axis(["use", "table", "q"])


def intervals_on_real_tables(tables: pd.DataFrame, draws: int) -> pd.DataFrame:
    """For each table and q, adaptive's coverage, and its standard error over its real error."""
    rows = {}
    for name, truth in tables.counts.items():
        for q in Q_VALUES:
            results = [lc.correct(observed, q) for observed in linked(truth, q, draws)]
            se = np.linalg.norm([result.se for result in results])
            error = np.linalg.norm(tables_of(results) - truth)
            rows[name, q] = {"coverage": coverage(results, truth), "se / rmse": se / error}
    return pd.DataFrame(rows).T.rename_axis(["table", "q"])


def with_audit(truth: Array, q: float, checked: int, draws: int) -> dict[str, float]:
    """Coverage when q comes from an audit, and when the audit's q is taken as known."""
    found_correct = np.random.default_rng(1).binomial(checked, q, draws)
    as_audit, as_known = [], []
    for observed, correct in zip(linked(truth, q, draws), found_correct, strict=True):
        as_audit.append(lc.correct(observed, lc.Audit(correct, checked)))
        as_known.append(lc.correct(observed, correct / checked))
    return {"as an audit": coverage(as_audit, truth), "as if known": coverage(as_known, truth)}


def sample(shares: Array, n: int, rng: np.random.Generator) -> Array:
    """A table of n records, drawn with probabilities in proportion to ``shares``."""
    return rng.multinomial(n, shares.ravel() / shares.sum()).reshape(shares.shape)


def with_blocks(shares: Array, blocks: int, size: int, q: float, draws: int) -> dict[str, float]:
    """The squared error of the total of many blocks over naive's, and its coverage."""
    rng = np.random.default_rng(1)
    truths = [sample(shares, size, rng) for _ in range(blocks)]
    stacks = np.stack([linked(x, q, draws, seed) for seed, x in enumerate(truths)], axis=1)
    results = [lc.correct(dict(enumerate(stack)), q) for stack in stacks]
    totals = {
        "adaptive": tables_of(results),
        "adaptive, blocks apart": np.sum([estimates("adaptive", x, q) for x in stacks], axis=1),
        "Qinv": np.sum([estimates("Qinv", stack, q) for stack in stacks], axis=1),
    }
    truth, observed = np.sum(truths, axis=0), stacks.sum(axis=1)
    errors = {name: relative_error(total, observed, truth) for name, total in totals.items()}
    return errors | {"coverage": coverage(results, truth)}


def worst_case(side: int, n: int, q: float, draws: int) -> float:
    """Adaptive's greatest squared error over naive's, as a uniform table gains association."""
    pattern = np.random.default_rng(1).normal(size=(side, side))
    pattern -= pattern.mean(axis=0)
    pattern -= pattern.mean(axis=1, keepdims=True)
    # At strength 1 the pattern's chi-squared equals its degrees of freedom, like that of noise.
    expected = n / side**2
    pattern *= (side - 1) / np.sqrt(np.sum(pattern**2) / expected)
    errors = []
    for strength in np.arange(0, 4.5, 0.5):
        truth = np.maximum(np.round(expected + strength * pattern), 0)
        stack = linked(truth, q, draws)
        errors.append(relative_error(estimates("adaptive", stack, q), stack, truth))
    return max(errors)


def large_table(kind: str, n: int, q: float, draws: int) -> dict[str, float]:
    """Squared error over naive's, and coverage, on a 30 x 30 table with very uneven margins."""
    rng = np.random.default_rng(1)
    margin = rng.dirichlet(np.full(30, 0.7))
    shares = np.outer(margin, margin) * rng.lognormal(0, 0.2, (30, 30))
    if kind == "nearly diagonal":
        shares += 20 * np.diag(margin)
    truth = sample(shares, n, rng)
    stack = linked(truth, q, draws)
    results = [lc.correct(observed, q) for observed in stack]
    return {
        "adaptive": relative_error(tables_of(results), stack, truth),
        "Qinv": relative_error(estimates("Qinv", stack, q), stack, truth),
        "coverage": coverage(results, truth),
    }


def jobs_table(association: Literal["strong", "weak", "none"], n: int) -> pd.DataFrame:
    """A sample of n people: education x sex x 40 regions of uneven size, by 10 jobs."""
    rng = np.random.default_rng(1)
    sizes = {"education": 4, "sex": 2, "region": 40, "job": 10}

    def effect(sd: float, *variables: str) -> Array:
        """Log-linear terms of these variables, shaped to broadcast against all four."""
        return rng.normal(0, sd, [size if x in variables else 1 for x, size in sizes.items()])

    on_job = (
        effect(0.8, "education", "job")
        + effect(0.5, "sex", "job")
        + effect(0.2, "region", "job")
        + effect(0.2, "education", "sex", "job")
        + effect(0.1, *sizes)
    )
    strength = {"strong": 1, "weak": 0.25, "none": 0}[association]
    main = effect(0.4, "education") + effect(0.8, "region") + effect(0.5, "job")
    counts = sample(np.exp(main + strength * on_job), n, rng)
    names = ["education", "sex", "region"]
    rows = pd.MultiIndex.from_product([range(sizes[name]) for name in names], names=names)
    return pd.DataFrame(counts.reshape(len(rows), -1), rows).rename_axis(columns="job")


def multi_way(table: pd.DataFrame, q: float, draws: int) -> dict[str, float]:
    """Squared error over naive's, in the cells and summed over the regions; and coverage."""
    truth = table.to_numpy()
    stack = linked(truth, q, draws)
    results = [lc.correct(pd.DataFrame(x, table.index, table.columns), q) for x in stack]
    fits = {"": tables_of(results), ", levels ignored": estimates("adaptive", stack, q)}

    def summed(tables: Array) -> Array:
        regions, jobs = table.index.levshape[-1], table.shape[1]
        return tables.reshape(*tables.shape[:-2], -1, regions, jobs).sum(axis=-2)

    row = {}
    for suffix, fit in fits.items():
        row[f"cells{suffix}"] = relative_error(fit, stack, truth)
        row[f"summed{suffix}"] = relative_error(summed(fit), summed(stack), summed(truth))
    row["cells, Qinv"] = relative_error(estimates("Qinv", stack, q), stack, truth)
    return row | {"coverage": coverage(results, truth)}


def measure(page: Path) -> None:
    """Write the tables of this part."""

    def write(name: str, rows: dict, labels: list[str], form: str = "{:.2f}") -> None:
        write_table(page, name, pd.DataFrame(rows).T.rename_axis(labels), form)

    errors = errors_on_real_tables(real_tables(), 400)
    geometric_means = np.exp(np.log(errors).groupby("use").mean()).T
    by_method = geometric_means.assign(worst=errors.max()).rename_axis("method")
    write_table(page, "real tables", by_method, "{:.3f}")

    intervals = intervals_on_real_tables(real_tables(), 400)
    by_table = intervals.groupby("table").mean()
    spread = {
        "mean": by_table.mean(),
        "lowest table": by_table.min(),
        "highest table": by_table.max(),
        "lowest table and q": intervals.min(),
        "highest table and q": intervals.max(),
    }
    write("intervals", spread, [""], "{:.3f}")

    worst = {
        q: {f"{side} x {side}": worst_case(side, 5000, q, 1000) for side in (2, 3, 5, 10)}
        for q in (0.5, 0.7, 0.9)
    }
    write("worst case", worst, ["q"])

    large = {
        (kind, n, q): large_table(kind, n, q, 100)
        for kind in ("mild", "nearly diagonal")
        for n in (1000, 30_000)
        for q in (0.5, 0.9)
    }
    write("large tables", large, ["association", "n", "q"], "{:.3f}")

    sparse = {
        (association, n, q): multi_way(jobs_table(association, n), q, 40)
        for association in ("strong", "weak", "none")
        for n in (5000, 50_000)
        for q in (0.7, 0.9)
    }
    write("multi-way tables", sparse, ["association", "n", "q"])

    counts = real_tables().counts
    audits = {
        (name, q, checked): with_audit(counts[name], q, checked, 1000)
        for name in ("football", "hauser_mobility")
        for q, checked in ((0.8, 50), (0.93, 200), (0.99, 100))
    }
    write("audits", audits, ["table", "q", "checked"])

    blocks = {
        (number, size): with_blocks(counts["hair_eye"], number, size, 0.8, 100)
        for number, size in ((3, 1000), (30, 100), (300, 10))
    }
    write("blocks", blocks, ["blocks", "links in each"])
