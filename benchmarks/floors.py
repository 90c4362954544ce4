"""What the timings are compared with: the least work that a task takes, and Splink.

Each function takes a size and returns the call to time, as those of workloads.py do.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import inputs

Job = Callable[[], object]


def _naive_table(pairs: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Sort the pairs, keep one for each record of both files, and count those."""
    if "score" in pairs:
        pairs = pairs.sort_values("score", ascending=False)
    links = pairs.drop_duplicates("a").drop_duplicates("b")
    return pd.crosstab(a.y.loc[links.a].to_numpy(), b.z.loc[links.b].to_numpy())


def crosstab_of_scored(pairs: int) -> Job:
    linkage = inputs.scored_linkage(pairs)
    return lambda: _naive_table(*linkage)


def crosstab_of_exact(records: int) -> Job:
    linkage = inputs.exact_linkage(records)
    return lambda: _naive_table(*linkage)


def sort(pairs: int) -> Job:
    """Pairs in random order, as they are once their ties have been broken."""
    frame = inputs.long_chain(pairs).pairs.sample(frac=1, random_state=0)
    return lambda: frame.sort_values("score", kind="stable")


def chi_squared(cells: int) -> Job:
    from scipy.stats import chi2_contingency  # the floors of commands must not wait for SciPy

    observed = inputs.table(round(cells**0.5), 10**8)
    return lambda: chi2_contingency(observed)


def weighted_shares(cells: int) -> Job:
    """Row percentages of a million weighted links, with no variance."""
    links = inputs.survey(10**6, cells)
    return lambda: pd.crosstab(links.y, links.z, links.weight, aggfunc="sum", normalize="index")


def to_excel(cells: int) -> Job:
    """The eleven figures that a workbook has for each cell, with no formats."""
    figures = pd.DataFrame(np.random.default_rng(cells).random((11 * cells // 100, 100)))
    return lambda: figures.to_excel("floor.xlsx")


def random_words(replicates: int) -> Job:
    """The thesis study takes about 3,600 words a replicate from R's Mersenne Twister."""

    def draw() -> None:
        twister, at_once = np.random.MT19937(0), 2**16
        for _ in range(3600 * replicates // at_once):
            twister.random_raw(at_once)

    return draw


def _read_pairs() -> inputs.Linkage:
    a, b = (pd.read_csv(f"{name}.csv", index_col="id") for name in "ab")
    return inputs.Linkage(pd.read_csv("pairs.csv"), a, b)


def read_csv_of_pairs(_: int) -> Job:
    return _read_pairs


def crosstab_of_saved_pairs(_: int) -> Job:
    return lambda: _naive_table(*_read_pairs())


def crosstab_of_saved_links(_: int) -> Job:
    def tabulate() -> pd.DataFrame:
        links = pd.read_csv("links.csv")
        return pd.crosstab(links.y, links.z)

    return tabulate


def splink_predict(pairs: int) -> Job:
    """Splink scores about that many pairs on three names and a year, with no training."""
    import splink
    import splink.comparison_library as compare

    rng, records = np.random.default_rng(pairs), pairs // 2
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (5000, 7))
    names = np.array(["".join(name) for name in letters], dtype=object)
    fields = ("given", "surname", "street")

    def file() -> pd.DataFrame:
        columns = {
            "unique_id": np.arange(records),
            "key": rng.integers(records // 2, size=records),
            "born": rng.integers(1930, 2010, records),
        }
        return pd.DataFrame(columns | {field: rng.choice(names, records) for field in fields})

    settings = splink.SettingsCreator(
        link_type="link_only",
        comparisons=[*map(compare.JaroWinklerAtThresholds, fields), compare.ExactMatch("born")],
        blocking_rules_to_generate_predictions=[splink.block_on("key")],
        probability_two_random_records_match=1 / records,
    )
    database = splink.DuckDBAPI()
    files = [database.register(file(), dataset_display_name=name) for name in "ab"]
    return splink.Linker(files, settings, log_level=None).inference.predict
