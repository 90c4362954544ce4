"""How often the intervals of `estimate_errors` cover, and how often it refuses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks.pages import write_table
from linkcorr.common.checks import Array
from linkcorr.neighbours.mixture import Rates
from linkcorr.studies.registers import N, Scenario

_REDRAWN = 0.1
"""The share of the true matches whose key is drawn afresh, as by a typing error."""


class Linkage(NamedTuple):
    """Each record's number of neighbours, with the rates of the process and of these files."""

    counts: Array
    other_size: int
    expected: Rates
    realised: Rates


def even_keys(values: int) -> Array:
    """The frequencies of a key whose values are equally common."""
    return np.full(values, 1 / values)


def names(values: int, flattening: float) -> Array:
    """Zipf's frequencies, 1 / (rank + flattening). Less flattening makes them more uneven."""
    frequencies = 1 / (np.arange(values) + flattening)
    return frequencies / frequencies.sum()


@dataclass(frozen=True, eq=False)
class KeyedFiles:
    """Two files linked on one key. A share ``overlap`` of the first has a match in the second."""

    size: int
    other_size: int
    keys: Array
    overlap: float = 1.0

    @property
    def expected(self) -> Rates:
        """The rates of the linking process."""
        collision = float(self.keys @ self.keys)
        p = self.overlap * (1 - _REDRAWN + _REDRAWN * collision)
        return Rates.of(p, (self.other_size - self.overlap) * collision, self.other_size)

    def linkages(self, draws: int, seed: int = 1) -> Iterator[Linkage]:
        """Independent pairs of files."""
        rng = np.random.default_rng(seed)
        for _ in range(draws):
            a, b = self._draw_keys(self.size, rng), self._draw_keys(self.other_size, rng)
            shared = min(rng.binomial(self.size, self.overlap), self.other_size)
            b[:shared] = np.where(rng.random(shared) < _REDRAWN, b[:shared], a[:shared])
            counts = np.bincount(b, minlength=len(self.keys))[a]
            p = np.sum(a[:shared] == b[:shared]) / self.size
            realised = Rates.of(p, counts.mean() - p, self.other_size)
            yield Linkage(counts, self.other_size, self.expected, realised)

    def _draw_keys(self, size: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self.keys), size, p=self.keys)


def paper_linkages(scenario: int, draws: int) -> Iterator[Linkage]:
    """Linkages of a scenario of the neighbour paper."""
    design = Scenario.number(scenario)
    registers = design.draw(draws, np.random.default_rng(1))
    for counts, realised in zip(registers.counts, np.transpose(registers.realised), strict=True):
        yield Linkage(counts, N, design.rates, Rates(*realised))


def coverage(linkages: Iterable[Linkage]) -> dict[str, float]:
    """The share of linkages answered; and among those, how often 95% limits hold the truth."""
    rows, drawn = [], 0
    for linkage in linkages:
        drawn += 1
        try:
            fit = lc.estimate_errors(linkage.counts, other_size=linkage.other_size)
        except ValueError:
            continue
        low, high = fit.conf_int().to_numpy().T
        expected = (low <= linkage.expected) & (linkage.expected <= high)
        realised = (low <= linkage.realised) & (linkage.realised <= high)
        rows.append([*expected, realised.all(), high[0] - low[0]])
    names = ["FNR", "FPR", "PPV", "all three, as realised", "width for FNR"]
    means = pd.DataFrame(rows, columns=names, dtype=float).mean()
    return {"answered": len(rows) / drawn, **means}


FULL_OVERLAP = {
    "5,000 records, even keys": KeyedFiles(5000, 5000, even_keys(20_000)),
    "20,000 records, uneven names": KeyedFiles(20_000, 20_000, names(100_000, 200)),
    "2,000 against 20,000, uneven names": KeyedFiles(2000, 20_000, names(100_000, 200)),
}

KEYS = {
    "even": even_keys(200_000),
    "mildly uneven": names(300_000, 5000),
    "uneven": names(100_000, 200),
}

RARE_OUTCOME = KeyedFiles(50_000, 10_000, names(300_000, 10), overlap=0.1)


def full_overlap(draws: int) -> pd.DataFrame:
    """Coverage where every record has a match."""
    rows = {f"paper, scenario {t}": coverage(paper_linkages(t, draws)) for t in (1, 2, 3, 4)}
    rows |= {name: coverage(files.linkages(draws)) for name, files in FULL_OVERLAP.items()}
    return pd.DataFrame(rows).T.rename_axis("design")


def partial_overlap(draws: int) -> pd.DataFrame:
    """Coverage where few records have one."""
    rows = {}
    for name, keys in KEYS.items():
        for overlap in (0.05, 0.1, 0.2, 0.5):
            files = KeyedFiles(20_000, 20_000, keys, overlap)
            rows[name, f"{overlap:.0%}"] = coverage(files.linkages(draws))
    rows["very uneven (rare outcome)", "10%"] = coverage(RARE_OUTCOME.linkages(draws))
    return pd.DataFrame(rows).T.rename_axis(["keys", "overlap"])


def measure(page: Path) -> None:
    """Write the tables of this part."""
    write_table(page, "error rates", full_overlap(500), "{:.3f}")
    write_table(page, "partial overlap", partial_overlap(200), "{:.3f}")
