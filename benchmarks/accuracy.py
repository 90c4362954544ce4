"""How accurate the estimates are, and how often the intervals cover: python -m benchmarks.accuracy

real_tables.csv holds published counts, tabulated from the R data sets that its column ``source``
names; their help pages credit the people who collected them.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import linkcorr as lc
from linkcorr.common.checks import Array, Numbers
from linkcorr.linkage.selection import Selection
from linkcorr.neighbours.mixture import Rates
from linkcorr.reproduction.report import markdown
from linkcorr.results.correction import Correction
from linkcorr.studies.registers import Scenario
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import USABLE_METHODS, estimate
from linkcorr.tables.model import swap_rate
from linkcorr.tables.swaps import replicates_of

Q_VALUES = (0.5, 0.7, 0.85, 0.95)


def real_tables() -> pd.DataFrame:
    """The tables, with their counts as arrays."""
    tables = pd.read_csv(Path(__file__).with_name("real_tables.csv"), index_col="name")
    return tables.assign(counts=[np.loadtxt(x.split(";")) for x in tables.counts])


def linked(table: Array, q: float, draws: int, seed: int = 1) -> Array:
    """Observed versions of a true table, under the thesis's model of random swaps."""
    return replicates_of(table, swap_rate(table.sum(), q), draws, lc.RStream(seed))


def relative_error(fits: Array, observed: Array, truth: Array) -> float:
    """The squared error of a stack of estimates, over that of the observed tables."""
    return float(np.sum((fits - truth) ** 2) / np.sum((observed - truth) ** 2))


def covered(result: Correction, truth: Array) -> float:
    """The share of cells whose 95% interval holds the truth."""
    low, high = (x.to_numpy() for x in result.conf_int())
    return float(np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)))


def on_real_tables(draws: int, methods: tuple[str, ...] = USABLE_METHODS) -> pd.DataFrame:
    """For each table and q: each method's squared error over naive's, and adaptive's coverage."""
    rows = {}
    for name, table in real_tables().iterrows():
        truth = table.counts
        ranks = (np.arange(len(truth)), np.arange(truth.shape[1])) if table.ordered else None
        for q in Q_VALUES:
            stack = linked(truth, q, draws)
            cells = Cells.of_tables(stack, q)
            fits = {method: estimate(method, cells) for method in methods}
            fits["adaptive, order used"] = estimate("adaptive", replace(cells, ranks=ranks))
            row = {method: relative_error(x, stack, truth) for method, x in fits.items()}
            results = [lc.correct(x, q) for x in stack]
            row["coverage"] = float(np.mean([covered(x, truth) for x in results]))
            se = np.sqrt(sum((x.se**2).sum().sum() for x in results))
            rows[table.use, name, q] = row | {
                "se / rmse": se / np.linalg.norm(fits["adaptive"] - truth)
            }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["use", "table", "q"])


def with_audit(truth: Array, q: float, checked: int, draws: int) -> dict[str, Numbers]:
    """Coverage when q comes from an audit, and when the audit's q is taken as known."""
    found = np.random.default_rng(1).binomial(checked, q, draws)
    pairs = list(zip(linked(truth, q, draws), found, strict=True))
    return {
        "as an audit": np.mean(
            [covered(lc.correct(x, lc.Audit(k, checked)), truth) for x, k in pairs]
        ),
        "as if known": np.mean([covered(lc.correct(x, k / checked), truth) for x, k in pairs]),
    }


def with_blocks(shares: Array, blocks: int, size: int, q: float, draws: int) -> dict[str, float]:
    """The squared error of the total of many blocks over naive's, and its coverage."""
    rng = np.random.default_rng(1)
    truths = rng.multinomial(size, shares.ravel() / shares.sum(), blocks).reshape(-1, *shares.shape)
    stacks = np.stack([linked(x, q, draws, seed) for seed, x in enumerate(truths)], axis=1)
    truth, rows = truths.sum(axis=0), []
    for stack in stacks:
        table = dict(enumerate(stack))
        result = lc.correct(table, q)
        totals = {
            "naive": stack.sum(axis=0),
            "adaptive": result.table,
            "adaptive, blocks apart": estimate("adaptive", Cells.of_tables(stack, q)).sum(axis=0),
            "Qinv": lc.correct(table, q, method="Qinv").table,
        }
        errors = {name: float(np.sum(np.asarray(x - truth) ** 2)) for name, x in totals.items()}
        rows.append(errors | {"coverage": covered(result, truth)})
    means = pd.DataFrame(rows).mean()
    return {**(means.iloc[1:-1] / means.naive), "coverage": means.coverage}


def worst_case(shape: tuple[int, int], n: int, q: float, draws: int) -> float:
    """Adaptive's greatest squared error over naive's, as a uniform table gains association."""
    pattern = np.random.default_rng(1).normal(size=shape)
    pattern -= pattern.mean(axis=0)
    pattern -= pattern.mean(axis=1, keepdims=True)
    pattern *= np.sqrt((shape[0] - 1) * (shape[1] - 1) / np.sum(pattern**2) * n / pattern.size)
    ratios = []
    for strength in np.arange(0, 4.5, 0.5):
        truth = np.maximum(np.round(n / pattern.size + strength * pattern), 0)
        stack = linked(truth, q, draws)
        fit = estimate("adaptive", Cells.of_tables(stack, q))
        ratios.append(relative_error(fit, stack, truth))
    return max(ratios)


def large_table(kind: str, n: int, q: float, draws: int) -> dict[str, Numbers]:
    """Squared error over naive's, and coverage, on a 30 x 30 table with very uneven margins."""
    rng = np.random.default_rng(1)
    p = rng.dirichlet(np.full(30, 0.7))
    shares = np.outer(p, p) * rng.lognormal(0, 0.2, (30, 30))
    shares += 20 * np.diag(p) * (kind == "nearly diagonal")
    truth = rng.multinomial(n, shares.ravel() / shares.sum()).reshape(shares.shape)
    stack = linked(truth, q, draws)
    cells = Cells.of_tables(stack, q)
    errors = {x: relative_error(estimate(x, cells), stack, truth) for x in ("adaptive", "Qinv")}
    return errors | {"coverage": np.mean([covered(lc.correct(x, q), truth) for x in stack])}


def keyed_linkages(
    size: int, other_size: int, keys: Array, draws: int
) -> Iterator[tuple[Array, Rates, Rates]]:
    """Counts, expected and realised rates of linking on one key, which is redrawn in 10% of B."""
    rng, collision = np.random.default_rng(1), float(keys @ keys)
    expected = Rates.of(0.9 + 0.1 * collision, (other_size - 1) * collision, other_size)
    for _ in range(draws):
        true, fresh = rng.choice(len(keys), (2, other_size), p=keys)
        a, b = true[:size], np.where(rng.random(other_size) < 0.1, fresh, true)
        counts, p = np.bincount(b, minlength=len(keys))[a], np.mean(a == b[:size])
        yield counts, expected, Rates.of(p, counts.mean() - p, other_size)


def from_pairs(shares: Array, how: Selection, size: int, draws: int) -> dict[str, float]:
    """Squared error over naive's, and coverage, of tables from files linked on one key.

    The truth is the table of the links if each went to its first record's true match.
    """
    rng, rows = np.random.default_rng(1), []
    for _ in range(draws):
        cell = rng.choice(shares.size, size, p=shares.ravel() / shares.sum())
        y, z = np.divmod(cell, shares.shape[1])
        key, fresh = rng.integers(3 * size, size=(2, size))
        a = pd.DataFrame({"key": key, "y": y})
        b = pd.DataFrame({"key": np.where(rng.random(size) < 0.1, fresh, key), "z": z})
        ids = a.reset_index().merge(b.reset_index(), on="key")[["index_x", "index_y"]]
        links = lc.Pairs(ids, a, b).select(how)
        result = links.correct("y", "z")
        truth = np.bincount(cell[links.index.get_level_values("a")], minlength=shares.size)
        truth = truth.reshape(shares.shape)
        errors = (np.sum((x.to_numpy() - truth) ** 2) for x in (result.table, result.observed))
        rows.append([*errors, covered(result, truth)])
    corrected, naive, coverage = np.mean(rows, axis=0)
    return {"squared error / naive's": corrected / naive, "coverage": coverage}


def paper_linkages(scenario: int, draws: int) -> Iterator[tuple[Array, Rates, Rates]]:
    """The same for a scenario of the neighbour paper."""
    design = Scenario.number(scenario)
    registers = design.draw(draws, np.random.default_rng(1))
    for counts, realised in zip(registers.counts, np.transpose(registers.realised), strict=True):
        yield counts, design.rates, Rates(*realised)


def rate_coverage(
    linkages: Iterator[tuple[Array, Rates, Rates]], other_size: int | None = None
) -> dict[str, float]:
    """How often `estimate_errors` covers the expected and the realised rates, or refuses."""
    hits, refused = [], 0
    for counts, *targets in linkages:
        try:
            low, high = lc.estimate_errors(counts, other_size=other_size).conf_int().to_numpy().T
            hits.append(((low <= targets) & (targets <= high)).ravel())
        except ValueError:
            refused += 1
    names = [
        f"{kind} {rate.upper()}" for kind in ("expected", "realised") for rate in Rates._fields
    ]
    return dict(zip(names, np.mean(hits, axis=0), strict=True)) | {
        "refused": refused / (refused + len(hits))
    }


def _show(title: str, table: pd.DataFrame, form: str = "{:.2f}") -> None:
    print(f"## {title}\n\n{markdown(table, form)}\n", flush=True)


def main() -> None:
    """Print every table."""
    real = on_real_tables(400)
    errors = real.drop(columns=["coverage", "se / rmse"])
    means = np.exp(np.log(errors).groupby("use").mean()).T
    _show("Real tables: squared error / naive's", means.assign(worst=errors.max()), "{:.3f}")
    by_table = real.groupby("table")[["coverage", "se / rmse"]].mean()
    _show("Coverage by table", by_table.agg(["mean", "min", "max"]), "{:.3f}")
    _show("Coverage by table and q", real[["coverage", "se / rmse"]].agg(["min", "max"]), "{:.3f}")

    counts = real_tables().counts
    audits = {
        (name, q, checked): with_audit(counts[name], q, checked, 1000)
        for name in ("football", "hauser_mobility")
        for q, checked in ((0.8, 50), (0.93, 200), (0.99, 100))
    }
    _show("Coverage with an audit", pd.DataFrame(audits).T.rename_axis(["table", "q", "checked"]))
    blocks = {
        x: with_blocks(counts["hair_eye"], *x, 0.8, 100) for x in ((3, 1000), (30, 100), (300, 10))
    }
    _show("Blocks", pd.DataFrame(blocks).T.rename_axis(["blocks", "links in each"]))
    worst = {
        q: {f"{k} x {k}": worst_case((k, k), 5000, q, 1000) for k in (2, 3, 5, 10)}
        for q in (0.5, 0.7, 0.9)
    }
    _show("Worst case over the strength of association", pd.DataFrame(worst).T.rename_axis("q"))

    large = {
        (kind, n, q): large_table(kind, n, q, 100)
        for kind in ("mild", "nearly diagonal")
        for n in (1000, 30_000)
        for q in (0.5, 0.9)
    }
    _show("Large tables", pd.DataFrame(large).T.rename_axis(["association", "n", "q"]), "{:.3f}")
    selections: tuple[Selection, ...] = ("all", "random", "single")
    paired = {
        (name, how): from_pairs(counts[name], how, 5000, 400)
        for name in ("employment", "hair_eye", "vision_women")
        for how in selections
    }
    _show("From pairs", pd.DataFrame(paired).T.rename_axis(["shares of", "links"]))

    even, skewed = np.full(20_000, 1 / 20_000), 1 / (np.arange(100_000) + 200.0)
    rates = {f"paper, scenario {t}": rate_coverage(paper_linkages(t, 1000)) for t in (1, 2, 3, 4)}
    for name, size, other, keys in (
        ("5,000 records, even keys", 5000, 5000, even),
        ("20,000 records, skewed keys", 20_000, 20_000, skewed / skewed.sum()),
        ("2,000 against 20,000, skewed keys", 2000, 20_000, skewed / skewed.sum()),
    ):
        rates[name] = rate_coverage(keyed_linkages(size, other, keys, 1000), other)
    _show("Coverage of the error rates", pd.DataFrame(rates).T)


if __name__ == "__main__":
    main()
